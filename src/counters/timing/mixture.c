// Finds the classes and their scores from the calibrations.
#include "counters/timing/mixture.h"
#include "counters/timing/scores.h"

enum {
    FEWEST_L3_HITS = 100,
    QUANTILES = 64, // that stand for a level's delays
};

// Two levels are told apart if their mean scores differ by this much, and by so many standard
// errors.
static const double least_contrast = 0.04, least_significance = 5;

static int by_first(const void *a, const void *b) {
    return ((const struct delay *)a)->first - ((const struct delay *)b)->first;
}

// Of a sorted list.
static double quantile(const delay_list *delays, double share) {
    return delays->items[(size_t)(share * (double)delays->count)].first;
}

// The mean, with outliers pulled in. Unlike the median, it can lie between the clock's steps.
static double typical_delay(const delay_list *delays, unsigned step) {
    double least = quantile(delays, 0.25) - step, most = quantile(delays, 0.75) + step, sum = 0;
    vector_each (delay, delays)
        sum += clamp(delay->first, least, most);
    return sum / (double)delays->count;
}

// Where a level's delays of one calibration lie. Other work takes lines out of L3, and a few stay
// in L2, so those that look like either neighbour are left out.
struct window {
    double least, most;
};

static delay_list pool(const struct calibration *calibrations, size_t count,
                       enum hierarchy hierarchy, unsigned level, struct window window) {
    delay_list pooled = {0};
    for (size_t i = 0; i < count; i++)
        vector_each (delay, &calibrations[i].known[hierarchy][level])
            if (delay->first >= window.least && delay->first <= window.most)
                vector_push(&pooled, *delay);
    vector_sort(&pooled, by_first);
    return pooled;
}

static const struct window whole = {-INFINITY, INFINITY};

static struct window l3_window(const struct calibration *calibrations, size_t count, double l2,
                               unsigned step) {
    delay_list memory = pool(calibrations, count, HIERARCHY_CACHES, 3, whole);
    struct window window = whole;
    if (memory.count)
        window.most = 0.7 * quantile(&memory, 0.02);
    delay_list l3 = pool(calibrations, count, HIERARCHY_CACHES, 2, window);
    if (l3.count < FEWEST_L3_HITS)
        window = whole;
    else if (quantile(&l3, 0.5) - l2 > 4 * step)
        window.least = (2 * l2 + quantile(&l3, 0.5)) / 3;
    vector_free(&l3);
    vector_free(&memory);
    return window;
}

// A busy or throttled core slows a level by up to twice, and memory may be busier during the
// calibration than later. So a ramp ends well before the quickest of the slower level, and keeps
// far from the quicker level, except from a hit, whose time each sample shows.
//
// Under a coarse clock, the first ramp spans all readings of the first two classes, and so gives
// their mean. A class that is not much slower is told by the readings that no hit can give.
static struct ramp ramp_to(const struct mixture *mixture, const delay_list *delays) {
    unsigned k = mixture->boundaries;
    double step = mixture->step, quick = mixture->classes[k].typical;
    double slow = typical_delay(delays, mixture->step);
    if (k == 0)
        return mixture_is_near(mixture, slow) ? (struct ramp){-step, step + slow}
                                              : (struct ramp){0.15 * slow, 0.6 * slow};
    if (k == 1 && mixture_is_near(mixture, slow))
        return (struct ramp){step, step + quick};
    // Noise can make its quickest look as quick as the level above.
    slow = fmax(quantile(delays, 0.02), fmin((quick + slow) / 2, 2 * quick + 4 * step));
    double start = fmax(quick + 0.4 * (slow - quick), mixture->ramps[k - 1].end);
    return (struct ramp){start, fmax(quick + 0.7 * (slow - quick), start + step)};
}

// Whether `delays` are clearly slower than the slowest class so far.
static bool stands_apart(const struct mixture *mixture, const delay_list *delays) {
    const struct class *above = &mixture->classes[mixture->boundaries];
    if (!delays->count || typical_delay(delays, mixture->step) <= 1.25 * above->typical)
        return false;
    struct ramp ramp = ramp_to(mixture, delays);
    struct moments quick = {0}, slow = {0};
    vector_each (delay, delays)
        moments_add(&slow, score(ramp, delay->first));
    vector_each (delay, mixture->boundaries ? &above->all.delays : delays)
        moments_add(&quick, score(ramp, mixture->boundaries ? delay->first : delay->noise));
    double error = sqrt(variance_of_mean(quick) + variance_of_mean(slow));
    return mean(slow) - mean(quick) > fmax(least_contrast, least_significance * error);
}

// Over the delays that make the class's typical time.
static void find_typical_hit(struct mixture *mixture) {
    const delay_list *delays = &mixture->classes[1].all.delays;
    struct moments hits = {0};
    double most = 2 * (mixture->classes[1].typical + mixture->step);
    vector_each (delay, delays)
        if (delay->first <= most)
            moments_add(&hits, delay->hit);
    mixture->typical_hit = mean(hits);
}

static void add_level(struct mixture *mixture, const struct calibration *calibrations, size_t count,
                      enum hierarchy hierarchy, unsigned level) {
    struct window window = whole;
    if (hierarchy == HIERARCHY_CACHES && level == 2)
        window = l3_window(calibrations, count, mixture->classes[mixture->boundaries].typical,
                           mixture->step);
    // An L3 that kept hardly a line is one class with memory.
    unsigned source = hierarchy == HIERARCHY_CACHES && level == 2 && isinf(window.most) ? 3 : level;
    delay_list delays = pool(calibrations, count, hierarchy, source, window);
    if (stands_apart(mixture, &delays)) {
        mixture->ramps[mixture->boundaries] = ramp_to(mixture, &delays);
        struct class *class = &mixture->classes[++mixture->boundaries];
        class->typical = typical_delay(&delays, mixture->step);
        class->all.delays = delays;
        if (mixture->boundaries == 1)
            find_typical_hit(mixture);
        for (size_t i = 0; i < count; i++)
            vector_push(&class->each, (struct known){.delays = pool(&calibrations[i], 1, hierarchy,
                                                                    source, window)});
    } else {
        vector_free(&delays);
    }
    mixture->class_of[level] = mixture->boundaries;
}

static void tabulate(const struct mixture *mixture, struct class *class) {
    for (int point = 0; point < QUANTILES; point++) {
        double delay = quantile(&class->all.delays, (point + 0.5) / QUANTILES);
        for (int noise = -MOST_NOISE; noise <= MOST_NOISE; noise++)
            add_scaled(&class->expected[noise + MOST_NOISE], scores_of(mixture, delay + noise),
                       1.0 / QUANTILES);
    }
}

static void find_offset(const struct mixture *mixture, unsigned class, struct known *known) {
    double part = 1 / (double)known->delays.count;
    vector_each (delay, &known->delays) {
        add_scaled(&known->offset, scores_of(mixture, delay->first), part);
        add_scaled(&known->offset, mixture_expected(mixture, class, *delay), -part);
    }
}

struct mixture *mixture_new(const struct calibration *calibrations, size_t count,
                            enum hierarchy hierarchy) {
    struct mixture *mixture = memory_new(1, sizeof *mixture);
    mixture->levels = hierarchy_levels(hierarchy);
    mixture->step = count && calibrations->step ? calibrations->step : 1;
    mixture->ticks_per_ns = count ? calibrations->ticks_per_ns : NAN;
    for (unsigned level = 1; level < mixture->levels; level++)
        add_level(mixture, calibrations, count, hierarchy, level);
    for (unsigned i = 1; i <= mixture->boundaries; i++) {
        struct class *class = &mixture->classes[i];
        if (i > 1)
            tabulate(mixture, class);
        find_offset(mixture, i, &class->all);
        vector_each (known, &class->each)
            find_offset(mixture, i, known);
    }
    return mixture;
}

void mixture_delete(struct mixture *mixture) {
    for (unsigned i = 0; i < MOST_LEVELS; i++) {
        vector_free(&mixture->classes[i].all.delays);
        vector_each (known, &mixture->classes[i].each)
            vector_free(&known->delays);
        vector_free(&mixture->classes[i].each);
    }
    free(mixture);
}

bool mixture_separates(const struct mixture *mixture, unsigned level) {
    return mixture->class_of[level] != mixture->class_of[level + 1];
}

double mixture_added_ns(const struct mixture *mixture, unsigned level) {
    return mixture->classes[mixture->class_of[level]].typical / mixture->ticks_per_ns;
}
