#include "sweep/models.h"

enum {
    // With fewer machines, a fleet's filter costs more than it saves.
    LEAST_IN_FLEET = 4,
};

// Moves the first point that is left to a new model, with those that can be in a fleet with it if
// they are enough.
static struct model take_model(struct model *left, bool alone) {
    const struct machine *first = &left->points.items[0]->machine;
    size_t kin = 0, kept = 0;
    vector_each (point, &left->points)
        kin += !alone && sim_can_share(first, &(*point)->machine, true);
    struct model model = {0};
    vector_each (point, &left->points) {
        if (!model.points.count ||
            (kin >= LEAST_IN_FLEET && sim_can_share(first, &(*point)->machine, true)))
            vector_push(&model.points, *point);
        else
            left->points.items[kept++] = *point;
    }
    left->points.count = kept;
    return model;
}

static void start_model(struct model *model, const struct model *first,
                        const struct sim_options *options) {
    model->borrows_tlbs = model != first && machine_same_tlbs(&model->points.items[0]->machine,
                                                              &first->points.items[0]->machine);
    VECTOR(struct machine) machines = {0};
    vector_each (point, &model->points) {
        struct machine *machine = vector_push(&machines, (*point)->machine);
        for (enum tlb_level level = 0; model->borrows_tlbs && level < TLB_LEVELS; level++)
            machine->tlbs[level].entries = 0;
    }
    model->sim = sim_new_shared(machines.items, machines.count, options);
    vector_free(&machines);
}

struct models models_build(struct sweep *sweep, size_t job, unsigned threads) {
    struct model left = {0};
    for (struct sweep_point *point = sweep->points; point < sweep->points + sweep->point_count;
         point++) {
        if (point->job != job || point->failed)
            continue;
        point->failed = !machine_validate(&point->machine, &point->failure);
        if (!point->failed)
            vector_push(&left.points, point);
    }
    struct models models = {0};
    size_t count = left.points.count;
    while (left.points.count)
        vector_push(&models.all, take_model(&left, sweep->why));
    vector_free(&left.points);
    vector_each (model, &models.all) {
        unsigned share = (unsigned)((threads * model->points.count + count - 1) / count);
        start_model(model, models.all.items,
                    &(struct sim_options){.why = sweep->why, .cpus = share});
    }
    return models;
}

void models_finish(struct models *models, bool played) {
    vector_each (model, &models->all) {
        const struct metrics *lender = &models->all.items[0].points.items[0]->totals;
        struct sim_result *result = sim_finish(model->sim);
        for (size_t i = 0; i < model->points.count; i++) {
            struct sweep_point *point = model->points.items[i];
            point->totals = result->machine_totals.items[i];
            for (enum metric metric = METRIC_FIRST_TLB;
                 model->borrows_tlbs && metric < METRIC_COUNT; metric++)
                point->totals.count[metric] = lender->count[metric];
            point->simulated = played;
        }
        sim_result_delete(result);
    }
    vector_each (model, &models->all)
        vector_free(&model->points);
    vector_free(&models->all);
}
