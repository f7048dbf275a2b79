#include "counters/timing/mixture.h"

#include <math.h>

enum {
    MOST_BOUNDARIES = MOST_LEVELS - 1,
    MOST_NOISE = 128, // ticks; more counts as this much
    QUANTILES = 64,   // that stand for a level's delays
    FAR_STEPS = 4,    // beyond which the steps of a coarse clock no longer matter
};

static const double z = 1.96;
static const double usual_spread = 0.1; // of a level's time, which a coarse clock does not show
static const double near_score_error = 0.1;
static const struct fitted_share unknown = {{NAN, NAN, NAN}, NAN};
// Two levels are told apart if their mean scores differ by this much, and by so many standard
// errors.
static const double least_contrast = 0.04, least_significance = 5;

// A score rises in a straight line between these delays.
struct ramp {
    double start, end;
};

// A number for each boundary.
struct scores {
    double of[MOST_BOUNDARIES];
};

// What one calibration, or all together, says of a class.
struct known {
    delay_list delays;
    struct scores offset; // its mean scores, less those that `expected` gives for its noise
};

// Neighbouring levels that cannot be told apart are one *class*. Class 0 is a hit.
struct class {
    double typical;
    struct scores expected[2 * MOST_NOISE + 1]; // by noise, from class 2 on
    struct known all;
    VECTOR(struct known) each; // by calibration
};

struct mixture {
    unsigned levels, boundaries, step;
    double ticks_per_ns;
    double usual_hit; // at which class 1 takes its typical time
    unsigned class_of[MOST_LEVELS];
    struct ramp ramps[MOST_BOUNDARIES];
    struct class classes[MOST_LEVELS];
};

static double clamp(double value, double least, double most) {
    return fmin(fmax(value, least), most);
}

static double score(struct ramp ramp, double delay) {
    return clamp((delay - ramp.start) / (ramp.end - ramp.start), 0, 1);
}

static struct scores scores_of(const struct mixture *mixture, double delay) {
    struct scores scores = {0};
    for (unsigned k = 0; k < mixture->boundaries; k++)
        scores.of[k] = score(mixture->ramps[k], delay);
    return scores;
}

static void add_scaled(struct scores *sum, struct scores more, double factor) {
    for (unsigned k = 0; k < MOST_BOUNDARIES; k++)
        sum->of[k] += factor * more.of[k];
}

static double dot(struct scores a, struct scores b) {
    double sum = 0;
    for (unsigned k = 0; k < MOST_BOUNDARIES; k++)
        sum += a.of[k] * b.of[k];
    return sum;
}

// The second level runs on the core's clock, so its time is a fixed multiple of a hit's.
static double slowness(const struct mixture *mixture, struct delay delay) {
    return delay.hit > 0 && mixture->usual_hit > 0 ? delay.hit / mixture->usual_hit : 1;
}

static bool is_near(const struct mixture *mixture, double delay) {
    return clock_is_coarse(mixture->step) && delay <= FAR_STEPS * mixture->step;
}

// A coarse clock reads a time as one of the two steps around it, in proportion to their nearness.
static struct scores scores_in_steps(const struct mixture *mixture, double hit, double added) {
    double steps = (hit + added) / mixture->step, lower = floor(steps);
    struct scores scores = {0};
    add_scaled(&scores, scores_of(mixture, lower * mixture->step - hit), 1 - (steps - lower));
    add_scaled(&scores, scores_of(mixture, (lower + 1) * mixture->step - hit), steps - lower);
    return scores;
}

// The scores of a load of this class, at the moment of a sample. The first two classes each take
// one time, and the rest vary more than the noise does.
static struct scores expected(const struct mixture *mixture, unsigned class, struct delay delay) {
    const struct class *known = &mixture->classes[class];
    double added = known->typical * slowness(mixture, delay);
    if (!clock_is_coarse(mixture->step) && class < 2)
        return scores_of(mixture, delay.noise + added);
    if (!clock_is_coarse(mixture->step))
        return known->expected[(int)clamp(delay.noise, -MOST_NOISE, MOST_NOISE) + MOST_NOISE];
    if (!is_near(mixture, known->typical))
        return scores_of(mixture, known->typical);
    struct scores scores = scores_of(mixture, delay.noise);
    add_scaled(&scores, scores_in_steps(mixture, delay.hit, 0), -1);
    for (int side = -1; side <= 1; side += 2)
        add_scaled(&scores, scores_in_steps(mixture, delay.hit, added * (1 + side * usual_spread)),
                   0.5);
    return scores;
}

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
    delay_list l3 = pool(calibrations, count, HIERARCHY_CACHES, 2, whole);
    delay_list memory = pool(calibrations, count, HIERARCHY_CACHES, 3, whole);
    struct window window = whole;
    if (l3.count && memory.count) {
        double quick = quantile(&l3, 0.25), slow = quantile(&memory, 0.25);
        window.most = slow > 1.5 * quick ? (quick + slow) / 2 : INFINITY;
        window.least = quick - l2 > 4 * step ? (2 * l2 + quick) / 3 : -INFINITY;
    }
    vector_free(&l3);
    vector_free(&memory);
    return window;
}

// A busy or throttled core slows a level by up to twice, and nothing speeds it up much. So a ramp
// keeps far from the quicker level, except from a hit, whose time each sample shows.
//
// Under a coarse clock, the first ramp spans all readings of the first two classes, and so gives
// their mean. A class that is not much slower is told by the readings that no hit can give.
static struct ramp ramp_to(const struct mixture *mixture, const delay_list *delays) {
    unsigned k = mixture->boundaries;
    double step = mixture->step, quick = mixture->classes[k].typical;
    double slow = typical_delay(delays, mixture->step);
    if (k == 0)
        return is_near(mixture, slow) ? (struct ramp){-step, step + slow}
                                      : (struct ramp){0.15 * slow, 0.6 * slow};
    if (k == 1 && is_near(mixture, slow))
        return (struct ramp){step, step + quick};
    slow = fmax(quantile(delays, 0.1), (quick + slow) / 2);
    double start = fmax(quick + 0.45 * (slow - quick), mixture->ramps[k - 1].end);
    return (struct ramp){start, fmax(quick + 0.8 * (slow - quick), start + step)};
}

struct moments {
    double count, sum, squares;
};

static void moments_add(struct moments *moments, double value) {
    moments->count++;
    moments->sum += value;
    moments->squares += value * value;
}

static double mean(struct moments moments) {
    return moments.sum / moments.count;
}

static double variance_of_mean(struct moments moments) {
    return fmax(0, moments.squares / moments.count - mean(moments) * mean(moments)) / moments.count;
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
static void find_usual_hit(struct mixture *mixture) {
    const delay_list *delays = &mixture->classes[1].all.delays;
    struct moments hits = {0};
    double most = 2 * (mixture->classes[1].typical + mixture->step);
    vector_each (delay, delays)
        if (delay->first <= most)
            moments_add(&hits, delay->hit);
    mixture->usual_hit = mean(hits);
}

static void add_level(struct mixture *mixture, const struct calibration *calibrations, size_t count,
                      enum hierarchy hierarchy, unsigned level) {
    struct window window = whole;
    if (hierarchy == HIERARCHY_CACHES && level == 2)
        window = l3_window(calibrations, count, mixture->classes[mixture->boundaries].typical,
                           mixture->step);
    delay_list delays = pool(calibrations, count, hierarchy, level, window);
    if (stands_apart(mixture, &delays)) {
        mixture->ramps[mixture->boundaries] = ramp_to(mixture, &delays);
        struct class *class = &mixture->classes[++mixture->boundaries];
        class->typical = typical_delay(&delays, mixture->step);
        class->all.delays = delays;
        if (mixture->boundaries == 1)
            find_usual_hit(mixture);
        for (size_t i = 0; i < count; i++)
            vector_push(&class->each, (struct known){.delays = pool(&calibrations[i], 1, hierarchy,
                                                                    level, window)});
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
        add_scaled(&known->offset, expected(mixture, class, *delay), -part);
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

// The means over a set of samples: of their scores, and of those expected of each class.
struct means {
    struct scores seen, expected[MOST_LEVELS];
    double slowness;
};

// The weights w for which w . (scores - those of a hit) is 0 for the classes up to `boundary`, and
// 1 for the rest. `calibration` chooses one of them, or all if it is negative. Each class is the
// first to score at its own boundary, so Gauss-Jordan elimination needs no pivoting.
static struct scores weights_for(const struct mixture *mixture, const struct means *means,
                                 unsigned boundary, int calibration) {
    struct scores rows[MOST_BOUNDARIES] = {0}, weights = {0};
    for (unsigned j = 0; j < mixture->boundaries; j++) {
        const struct class *class = &mixture->classes[j + 1];
        rows[j] = calibration < 0 || !class->each.items[calibration].delays.count
                      ? class->all.offset
                      : class->each.items[calibration].offset;
        add_scaled(&rows[j], means->expected[j + 1], 1);
        add_scaled(&rows[j], means->expected[0], -1);
        weights.of[j] = j >= boundary;
    }
    for (unsigned k = 0; k < mixture->boundaries; k++) {
        for (unsigned j = 0; j < mixture->boundaries; j++) {
            double factor = j == k ? 0 : -rows[j].of[k] / rows[k].of[k];
            add_scaled(&rows[j], rows[k], factor);
            weights.of[j] += factor * weights.of[k];
        }
    }
    for (unsigned k = 0; k < mixture->boundaries; k++)
        weights.of[k] /= rows[k].of[k];
    return weights;
}

static double share_by(const struct means *means, struct scores weights) {
    return dot(weights, means->seen) - dot(weights, means->expected[0]);
}

// Of the estimate with these weights, if the classes have these shares.
static double variance(const struct mixture *mixture, const struct delay *delays, size_t count,
                       struct scores weights, const double *shares) {
    struct moments residuals = {0};
    for (size_t i = 0; i < count; i++) {
        double residual = dot(weights, scores_of(mixture, delays[i].first));
        for (unsigned j = 0; j <= mixture->boundaries; j++)
            residual -= shares[j] * dot(weights, expected(mixture, j, delays[i]));
        moments_add(&residuals, residual);
    }
    double sum = variance_of_mean(residuals);
    for (unsigned j = 1; j <= mixture->boundaries; j++) {
        struct moments known = {0};
        vector_each (delay, &mixture->classes[j].all.delays)
            moments_add(&known, dot(weights, scores_of(mixture, delay->first)));
        sum += shares[j] * shares[j] * variance_of_mean(known);
    }
    return sum;
}

// How far the estimate moves with each calibration alone, and under a coarse clock, if a near class
// scores otherwise than assumed: its spread is unknown, and slower hits may mean noise and not a
// slower core.
static double bias_of(const struct mixture *mixture, const struct means *means, unsigned boundary,
                      double value) {
    double drift = 0, hidden = 0;
    for (size_t i = 0; i < mixture->classes[1].each.count; i++)
        drift = fmax(drift,
                     fabs(share_by(means, weights_for(mixture, means, boundary, (int)i)) - value));
    if (mixture->boundaries > 1 && is_near(mixture, mixture->classes[2].typical)) {
        struct means other = *means;
        other.expected[2].of[1] *= 1 + near_score_error + 1.5 * fabs(means->slowness - 1);
        if (mixture->boundaries == 2) // the last class, such as page walks, may take any time
            other.expected[2] = scores_of(mixture, INFINITY);
        hidden = share_by(means, weights_for(mixture, &other, boundary, -1)) - value;
    }
    return hypot(drift, hidden);
}

static struct fitted_share estimate_at(const struct mixture *mixture, const struct delay *delays,
                                       size_t count, const struct means *means, unsigned boundary) {
    double shares[MOST_LEVELS] = {0}, above = 1;
    for (unsigned k = 0; k <= mixture->boundaries; k++) {
        double below = k < mixture->boundaries
                           ? clamp(share_by(means, weights_for(mixture, means, k, -1)), 0, above)
                           : 0;
        shares[k] = above - below;
        above = below;
    }
    struct scores weights = weights_for(mixture, means, boundary, -1);
    double value = share_by(means, weights), bias = bias_of(mixture, means, boundary, value);
    // The last term is Wilson's bound for samples that are all alike.
    double scatter =
        hypot(z * sqrt(variance(mixture, delays, count, weights, shares)), z * z / (double)count);
    double reach = hypot(scatter, bias);
    if (!isfinite(value + reach))
        return unknown;
    value = clamp(value, 0, 1);
    return (struct fitted_share){{value, fmax(0, value - reach), fmin(1, value + reach)}, bias};
}

void mixture_fit(const struct mixture *mixture, const struct delay *delays, size_t count,
                 struct fitted_share *missed) {
    struct means means = {0};
    for (size_t i = 0; i < count; i++) {
        means.slowness += slowness(mixture, delays[i]) / (double)count;
        add_scaled(&means.seen, scores_of(mixture, delays[i].first), 1 / (double)count);
        for (unsigned j = 0; j <= mixture->boundaries; j++)
            add_scaled(&means.expected[j], expected(mixture, j, delays[i]), 1 / (double)count);
    }
    for (unsigned level = 0; level + 1 < mixture->levels; level++)
        missed[level] = count && mixture_separates(mixture, level)
                            ? estimate_at(mixture, delays, count, &means, mixture->class_of[level])
                            : unknown;
}
