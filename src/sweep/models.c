#include "sweep/models.h"

enum {
    // With fewer machines, a fleet's filter costs more than it saves.
    LEAST_IN_FLEET = 4,
};

struct points {
    VECTOR(struct sweep_point *) all;
};

// Takes out the first point, and those that can be in a fleet with it.
static struct points take_kin(struct points *left, bool alone) {
    struct points kin = {0};
    const struct machine *first = &left->all.items[0]->machine;
    size_t kept = 0;
    vector_each (point, &left->all) {
        if (!kin.all.count || (!alone && sim_can_be_fleet(first, &(*point)->machine)))
            vector_push(&kin.all, *point);
        else
            left->all.items[kept++] = *point;
    }
    left->all.count = kept;
    return kin;
}

// As many as keep the threads busy, or as it takes to hold them.
static size_t models_for_kin(size_t count, unsigned threads) {
    if (count < LEAST_IN_FLEET)
        return count;
    size_t least = (count + SIM_MOST_IN_FLEET - 1) / SIM_MOST_IN_FLEET;
    size_t most = count / LEAST_IN_FLEET, wanted = threads;
    return wanted < least ? least : wanted > most ? most : wanted;
}

// They are dealt out in turn, since small caches miss the most and so cost the most.
static void add_kin(struct models *models, const struct points *kin, unsigned threads) {
    size_t first = models->all.count, count = models_for_kin(kin->all.count, threads);
    for (size_t i = 0; i < kin->all.count; i++) {
        struct model *model = vector_reach(&models->all, first + i % count);
        model->points[model->count++] = kin->all.items[i];
    }
}

static void start_model(struct model *model, const struct model *first,
                        const struct sim_options *options) {
    struct machine machines[SIM_MOST_IN_FLEET];
    model->borrows_tlbs =
        model != first && machine_same_tlbs(&model->points[0]->machine, &first->points[0]->machine);
    for (size_t i = 0; i < model->count; i++) {
        machines[i] = model->points[i]->machine;
        for (enum tlb_level level = 0; model->borrows_tlbs && level < TLB_LEVELS; level++)
            machines[i].tlbs[level].entries = 0;
    }
    struct error never; // the machines are valid
    model->sim = model->count > 1 ? sim_new_fleet(machines, model->count, options, &never)
                                  : sim_new(machines, options, &never);
}

struct models models_build(struct sweep *sweep, size_t job, unsigned threads) {
    struct points left = {0};
    for (struct sweep_point *point = sweep->points; point < sweep->points + sweep->point_count;
         point++) {
        if (point->job != job || point->failed)
            continue;
        point->failed = !machine_validate(&point->machine, &point->failure);
        if (!point->failed)
            vector_push(&left.all, point);
    }
    struct models models = {0};
    while (left.all.count) {
        struct points kin = take_kin(&left, sweep->why);
        add_kin(&models, &kin, threads);
        vector_free(&kin.all);
    }
    vector_free(&left.all);
    struct sim_options options = {.why = sweep->why, .one_cpu = models.all.count >= threads};
    vector_each (model, &models.all)
        start_model(model, models.all.items, &options);
    return models;
}

void models_finish(struct models *models, bool played) {
    vector_each (model, &models->all) {
        const struct metrics *lender = &models->all.items[0].points[0]->totals;
        struct sim_result *result = sim_finish(model->sim);
        for (size_t i = 0; i < model->count; i++) {
            struct sweep_point *point = model->points[i];
            point->totals = model->count > 1 ? result->fleet_totals.items[i] : result->totals;
            for (enum metric metric = METRIC_FIRST_TLB;
                 model->borrows_tlbs && metric < METRIC_COUNT; metric++)
                point->totals.count[metric] = lender->count[metric];
            point->simulated = played;
        }
        sim_result_delete(result);
    }
    vector_free(&models->all);
}
