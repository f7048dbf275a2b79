// Prefetchers. One is alerted by each demand miss at its level, and by the first demand for a line
// that it fetched. It never leaves the 4K page of the line that alerted it.
#pragma once

#include "base/vector.h"
#include "sim/cache/cache.h"
#include "sim/model/request.h"

enum {
    PREFETCH_STREAMS = 16
};

struct prefetcher {
    enum prefetch kind;
    unsigned page_shift;     // from lines to pages
    VECTOR(uint64_t) alerts; // that it has yet to act on
    struct cache pages;      // of the streams
    uint64_t last_alerts[PREFETCH_STREAMS];
};

// NULL if the level has none.
struct prefetcher *prefetcher_new(const struct machine_cache *cache);
void prefetcher_delete(struct prefetcher *prefetcher);

// So many lines, each `step` beyond the one before, from the alert's on.
struct prefetches {
    int64_t step;
    unsigned count;
};

struct prefetches prefetcher_plan(struct prefetcher *prefetcher, uint64_t alert);
