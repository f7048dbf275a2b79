// Gives each miss of one cache its class, from the lines ever asked for and from a *shadow*: a
// fully associative LRU cache of the same size that is fed the same demands.
#pragma once

#include "sim/model/model.h"

struct classifier {
    struct cache shadow;
    uint32_t latest_slot; // in the shadow, of the latest demand, or NO_SLOT
    struct map histories;
    struct history *recent_history;
};

struct verdict {
    enum miss_class class; // if the real cache missed
    struct victim dropped; // by the shadow
};

// NULL if the level is absent.
struct classifier *classifier_new(const struct sim *sim, enum cache_level level);
void classifier_delete(struct classifier *classifier);

struct verdict classifier_demand(struct classifier *classifier, uint64_t line, bool allocates,
                                 uint64_t now);
// Another thread's store has taken the line out of the real cache.
void classifier_invalidated(struct classifier *classifier, uint64_t line);
void classifier_flush(struct classifier *classifier, uint64_t line);
