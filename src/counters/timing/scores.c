#include "counters/timing/scores.h"

enum {
    FAR_STEPS = 4 // beyond which the steps of a coarse clock no longer matter
};

static const double typical_spread = 0.1; // of a level's time, which a coarse clock does not show
static const double typical_burst = 0.25; // the noise amid other work, in a coarse clock's steps

double mixture_slowness(const struct mixture *mixture, struct delay delay) {
    return delay.hit > 0 && mixture->typical_hit > 0 ? delay.hit / mixture->typical_hit : 1;
}

bool mixture_is_near(const struct mixture *mixture, double delay) {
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

double noise_overshoot(double noise, double distance) {
    return noise > 0 && distance > -noise ? noise * exp(-1 - distance / noise) + fmin(distance, 0)
                                          : 0;
}

// A load that is slower than a hit needs less noise to pass the next step, and so does more often.
static double noise_gain(const struct mixture *mixture, double hit, double added) {
    double distance = ceil(hit / mixture->step) * mixture->step - hit;
    double noise = typical_burst * mixture->step;
    return fmax(1, noise_overshoot(noise, distance - added) / noise_overshoot(noise, distance));
}

// The first two classes each take one time, and the rest vary more than the noise does.
struct scores mixture_expected(const struct mixture *mixture, unsigned class, struct delay delay) {
    const struct class *known = &mixture->classes[class];
    double added = known->typical * mixture_slowness(mixture, delay);
    if (!clock_is_coarse(mixture->step) && class < 2)
        return scores_of(mixture, delay.noise + added);
    if (!clock_is_coarse(mixture->step))
        return known->expected[(int)clamp(delay.noise, -MOST_NOISE, MOST_NOISE) + MOST_NOISE];
    if (!mixture_is_near(mixture, known->typical))
        return scores_of(mixture, known->typical);
    struct scores scores = scores_of(mixture, delay.noise);
    add_scaled(&scores, scores_in_steps(mixture, delay.hit, 0), -1);
    if (class == 1)
        scores.of[1] *= noise_gain(mixture, delay.hit, added);
    for (int side = -1; side <= 1; side += 2)
        add_scaled(&scores,
                   scores_in_steps(mixture, delay.hit, added * (1 + side * typical_spread)), 0.5);
    return scores;
}
