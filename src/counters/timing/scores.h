// The inside of a mixture: its classes of load, and the scores that each is expected to get.
#pragma once

#include "counters/measurement/measurement.h"

#include <math.h>

enum {
    MOST_BOUNDARIES = MOST_LEVELS - 1,
    MOST_NOISE = 128, // ticks; more counts as this much
};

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
    struct scores offset; // its mean scores, less those of mixture_expected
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
    double typical_hit; // at which class 1 takes its typical time
    unsigned class_of[MOST_LEVELS];
    struct ramp ramps[MOST_BOUNDARIES];
    struct class classes[MOST_LEVELS];
};

static inline double clamp(double value, double least, double most) {
    return fmin(fmax(value, least), most);
}

static inline double score(struct ramp ramp, double delay) {
    return clamp((delay - ramp.start) / (ramp.end - ramp.start), 0, 1);
}

static inline struct scores scores_of(const struct mixture *mixture, double delay) {
    struct scores scores = {0};
    for (unsigned k = 0; k < mixture->boundaries; k++)
        scores.of[k] = score(mixture->ramps[k], delay);
    return scores;
}

static inline void add_scaled(struct scores *sum, struct scores more, double factor) {
    for (unsigned k = 0; k < MOST_BOUNDARIES; k++)
        sum->of[k] += factor * more.of[k];
}

static inline double dot(struct scores a, struct scores b) {
    double sum = 0;
    for (unsigned k = 0; k < MOST_BOUNDARIES; k++)
        sum += a.of[k] * b.of[k];
    return sum;
}

struct moments {
    double count, sum, squares;
};

static inline void moments_add(struct moments *moments, double value) {
    moments->count++;
    moments->sum += value;
    moments->squares += value * value;
}

static inline double mean(struct moments moments) {
    return moments.sum / moments.count;
}

static inline double variance_of_mean(struct moments moments) {
    return fmax(0, moments.squares / moments.count - mean(moments) * mean(moments)) / moments.count;
}

// Noise adds an exponential time with the mean `noise`. This is how much further than without it,
// on average, a time runs past a step of the clock that lies `distance` above its own mean.
double noise_overshoot(double noise, double distance);

// The second level runs on the core's clock, so its time is a fixed multiple of a hit's.
double mixture_slowness(const struct mixture *mixture, struct delay delay);
// Whether the clock is coarse, and this delay is only a few of its steps.
bool mixture_is_near(const struct mixture *mixture, double delay);
// The scores of a load of this class, at the moment of a sample.
struct scores mixture_expected(const struct mixture *mixture, unsigned class, struct delay delay);
