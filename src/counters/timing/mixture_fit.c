// Solves for the shares of a mixture's classes in a set of samples.
#include "counters/timing/mixture.h"
#include "counters/timing/scores.h"

static const double z = 1.96;
static const double near_score_error = 0.1;
static const struct fitted_share unknown = {{NAN, NAN, NAN}, NAN};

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
            residual -= shares[j] * dot(weights, mixture_expected(mixture, j, delays[i]));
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
                      double value, double class_1_share) {
    double drift = 0, hidden = 0;
    double speed_error = clock_is_coarse(mixture->step) ? 1.5 * fabs(means->slowness - 1) : 0;
    for (size_t i = 0; i < mixture->classes[1].each.count; i++)
        drift = fmax(drift,
                     fabs(share_by(means, weights_for(mixture, means, boundary, (int)i)) - value));
    if (mixture->boundaries > 1 && mixture_is_near(mixture, mixture->classes[2].typical)) {
        struct means other = *means;
        other.expected[2].of[1] *= 1 + near_score_error + speed_error;
        if (mixture->boundaries == 2) // the last class, such as page walks, may take any time
            other.expected[2] = scores_of(mixture, INFINITY);
        hidden = share_by(means, weights_for(mixture, &other, boundary, -1)) - value;
    }
    return hypot(hypot(drift, hidden), boundary == 0 ? class_1_share * speed_error : 0);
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
    double value = share_by(means, weights),
           bias = bias_of(mixture, means, boundary, value, shares[1]);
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
        means.slowness += mixture_slowness(mixture, delays[i]) / (double)count;
        add_scaled(&means.seen, scores_of(mixture, delays[i].first), 1 / (double)count);
        for (unsigned j = 0; j <= mixture->boundaries; j++)
            add_scaled(&means.expected[j], mixture_expected(mixture, j, delays[i]),
                       1 / (double)count);
    }
    for (unsigned level = 0; level + 1 < mixture->levels; level++)
        missed[level] = count && mixture_separates(mixture, level)
                            ? estimate_at(mixture, delays, count, &means, mixture->class_of[level])
                            : unknown;
    // What misses a level has missed those above, and the slower level is the surer.
    for (unsigned level = mixture->levels - 2; level-- > 0;) {
        struct estimate *above = &missed[level].share, below = missed[level + 1].share;
        if (above->value < below.value)
            *above = (struct estimate){below.value, above->low, fmax(above->high, below.high)};
        if (above->low < below.low)
            above->low = below.low;
    }
}
