// The ways in which sampling lies, each shown on the real kernel beside its true answer.
#pragma once

#include "accuracy/sampled_run.h"
#include "accuracy/share.h"

// One way of looking at a workload. The share's name says which, as in "at 1,000 Hz".
struct sighting {
    struct known_share share; // a truth of NAN means that it could not be tried
    double samples;
};

enum {
    MOST_SIGHTINGS = 2
};

struct demonstration {
    const struct pitfall *pitfall;
    struct sighting sightings[MOST_SIGHTINGS]; // the naive way, and then a better one, if any
    size_t count;
    char remark[sizeof(struct error) + 64]; // on this run, or ""
};

struct pitfall {
    const char *name;
    const char *subject; // whose share of what is asked for
    const char *explanation;
    bool (*show)(const struct sampling_workload *workload, struct demonstration *shown,
                 struct error *error);
};

enum {
    PITFALLS = 6
};

extern const struct pitfall pitfalls[PITFALLS];

bool pitfall_show(const struct pitfall *pitfall, const struct sampling_workload *workload,
                  struct demonstration *shown, struct error *error);

// "misleads" if the truth is outside the interval and some points away, "right" if the sampled
// share is that near, "inconclusive" if it is far but so few samples could be, or "unavailable".
const char *sighting_verdict(const struct sighting *sighting);
