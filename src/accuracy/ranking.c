#include "accuracy/ranking.h"

#include <math.h>
#include <string.h>

enum {
    CONFIRMING_SETTINGS = 2
};

struct judge {
    const struct truth *truth;
    const struct true_function *functions;
    size_t count, ranked;
    uint32_t *order; // the most misses first
    double all_misses;
    double *samples, all_samples; // by function, of the trial in hand
};

static int most_misses_first(const void *first, const void *second, void *functions) {
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    const struct true_function *all = functions;
    if (all[a].misses != all[b].misses)
        return all[a].misses > all[b].misses ? -1 : 1;
    return a < b ? -1 : 1;
}

static double true_share(const struct judge *judge, uint32_t function) {
    return judge->functions[function].misses / judge->all_misses;
}

static void judge_begin(struct judge *judge, const struct truth *truth) {
    size_t count = truth->functions.count;
    *judge = (struct judge){.truth = truth,
                            .functions = truth->functions.items,
                            .count = count,
                            .order = memory_new(count, sizeof *judge->order),
                            .samples = memory_new(count, sizeof *judge->samples)};
    for (uint32_t i = 0; i < count; i++) {
        judge->order[i] = i;
        judge->all_misses += judge->functions[i].misses;
    }
    qsort_r(judge->order, count, sizeof *judge->order, most_misses_first, truth->functions.items);
    judge->ranked = judge->all_misses > 0;
    while (judge->ranked < count && judge->ranked < MOST_RANKED &&
           100 * true_share(judge, judge->order[judge->ranked]) >= LEAST_RANKED_PERCENT)
        judge->ranked++;
}

static void start_trial(struct judge *judge) {
    memset(judge->samples, 0, judge->count * sizeof *judge->samples);
    judge->all_samples = 0;
}

static void add_samples(struct judge *judge, size_t place, double samples) {
    judge->samples[judge->truth->function_of_place.items[place]] += samples;
    judge->all_samples += samples;
}

// Each ranked function must be seen, and more often than any that truly has clearly fewer misses.
static bool is_right(const struct judge *judge) {
    for (size_t rank = 0; rank < judge->ranked; rank++) {
        uint32_t function = judge->order[rank];
        double clearly_fewer = judge->functions[function].misses * (100 - TIE_PERCENT) / 100;
        if (judge->samples[function] == 0)
            return false;
        for (size_t other = 0; other < judge->count; other++)
            if (judge->functions[other].misses < clearly_fewer &&
                judge->samples[other] >= judge->samples[function])
                return false;
    }
    return true;
}

static struct setting_outcome judge_setting(struct judge *judge,
                                            const struct period_setting *setting) {
    struct setting_outcome outcome = {.period = setting->period};
    double squares = 0, errors = 0, samples = 0;
    for (size_t phase = 0; phase < PHASES; phase++) {
        start_trial(judge);
        vector_each (place, &setting->phases[phase].places)
            add_samples(judge, *place, 1);
        outcome.right += is_right(judge);
        samples += judge->all_samples;
        for (size_t rank = 0; judge->all_samples > 0 && rank < judge->ranked; rank++, errors++) {
            uint32_t function = judge->order[rank];
            squares +=
                pow(judge->samples[function] / judge->all_samples - true_share(judge, function), 2);
        }
    }
    outcome.point = (struct error_point){samples / PHASES, sqrt(squares / errors)};
    return outcome;
}

static void list_share(struct ranking *ranking, const struct judge *judge, uint32_t function) {
    vector_push(&ranking->shares,
                known_share(judge->functions[function].name, true_share(judge, function),
                            judge->samples[function], judge->all_samples, 1));
}

static void judge_chosen(struct ranking *ranking, struct judge *judge,
                         const struct miss_sampler *sampler) {
    start_trial(judge);
    for (size_t place = 0; place < sampler->samples.count; place++)
        add_samples(judge, place, (double)sampler->samples.items[place]);
    ranking->samples = judge->all_samples;
    ranking->right = is_right(judge);
    for (size_t rank = 0; rank < judge->count && ranking->shares.count < MOST_LISTED; rank++) {
        uint32_t function = judge->order[rank];
        double larger =
            fmax(true_share(judge, function), judge->samples[function] / judge->all_samples);
        if (rank < judge->ranked || 100 * larger >= LEAST_RANKED_PERCENT)
            list_share(ranking, judge, function);
    }
}

// A short period may be in step with a loop, so a failure at a much shorter one does not count.
static const struct setting_outcome *first_enough(const struct ranking *ranking) {
    size_t streak = 0;
    vector_each (setting, &ranking->settings) {
        streak = setting->right >= ENOUGH_RIGHT ? streak + 1 : 0;
        if (streak > CONFIRMING_SETTINGS)
            return setting - CONFIRMING_SETTINGS;
    }
    return streak ? &ranking->settings.items[ranking->settings.count - streak] : NULL;
}

void ranking_judge(struct ranking *ranking, const struct miss_sampler *sampler,
                   const struct truth *truth) {
    struct judge judge;
    judge_begin(&judge, truth);
    *ranking = (struct ranking){.period = sampler->period, .ranked = judge.ranked};
    if (judge.ranked) {
        judge_chosen(ranking, &judge, sampler);
        vector_each (setting, &sampler->settings)
            vector_push(&ranking->settings, judge_setting(&judge, setting));
        ranking->enough = first_enough(ranking);
    }
    free(judge.order);
    free(judge.samples);
}

void ranking_free(struct ranking *ranking) {
    vector_free(&ranking->shares);
    vector_free(&ranking->settings);
}

void truth_free(struct truth *truth) {
    vector_free(&truth->functions);
    vector_free(&truth->function_of_place);
}
