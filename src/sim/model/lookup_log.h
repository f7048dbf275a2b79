// Gathers the lookups of one access from every level, for a lookup_observer.
#pragma once

#include "sim/cache/cache.h"
#include "sim/counts/callbacks.h"
#include "sim/model/addresses.h"
#include "sim/model/classifier.h"

struct lookup_log {
    struct lookup_observer *observer;
    const struct machine *machine; // as the user gave it
    bool classifies;
    struct page_keys keys;
    struct observed_access access;
    VECTOR(struct observed_lookup) lookups;
    size_t current; // the lookup that is under way
    VECTOR(char) states;
    // By thread. No metric counts a TLB's classes, so only the log needs them.
    VECTOR(struct tlb_classifiers { struct classifier *of[TLB_LEVELS]; }) tlbs;
};

void lookup_log_free(struct lookup_log *log);
// Lookups nest. Opening returns what to close with.
size_t lookup_log_open(struct lookup_log *log, struct observed_lookup lookup);

static inline void lookup_log_close(struct lookup_log *log, size_t outer) {
    log->current = outer;
}

static inline struct observed_lookup *lookup_log_current(const struct lookup_log *log) {
    return &log->lookups.items[log->current];
}

void lookup_log_tlb(struct lookup_log *log, enum tlb_level level, uint64_t page,
                    struct page_lookup found);
// Gives the access to the observer if it `counts`, and forgets its lookups.
void lookup_log_deliver(struct lookup_log *log, bool counts);
