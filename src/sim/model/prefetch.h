// Prefetchers. One is alerted by each demand miss at its level, and by the first demand for a line
// that it fetched. It never leaves the 4K page of the line that alerted it.
#pragma once

#include "base/vector.h"
#include "sim/cache/cache.h"
#include "sim/model/request.h"

// So many lines, each `step` beyond the one before, from the alert's on.
struct prefetches {
    uint64_t alert;
    int32_t step;
    uint32_t count;
};

struct prefetcher {
    enum prefetch kind;
    unsigned page_shift;               // from lines to pages
    VECTOR(struct prefetches) planned; // and not yet made
    // The streams: one LRU set of pages, and the last alert in each.
    struct set_header header;
    _Alignas(LANES) uint8_t marks[LANES], flags[LANES], ranks[LANES];
    uint64_t pages[LANES], last_alerts[LANES];
};

// NULL if the level has none.
struct prefetcher *prefetcher_new(const struct machine_cache *cache);
void prefetcher_delete(struct prefetcher *prefetcher);
void prefetcher_plan(struct prefetcher *prefetcher, uint64_t alert, int32_t step);

// A stream goes on if the alert is next to the last one in its page.
INLINE void prefetcher_alert(struct prefetcher *prefetcher, uint64_t line) {
    const struct cache_form form = {.ranked = true, .narrow = true};
    struct set streams = {NULL,
                          &prefetcher->header,
                          prefetcher->marks,
                          prefetcher->flags,
                          prefetcher->ranks,
                          prefetcher->pages,
                          NULL,
                          LANES,
                          LANES,
                          0};
    int64_t step = 1;
    if (prefetcher->kind == PREFETCH_STREAM) {
        struct page_lookup page = set_access(&streams, line >> prefetcher->page_shift, 0, form);
        step = page.missed ? 0 : (int64_t)(line - prefetcher->last_alerts[page.slot]);
        prefetcher->last_alerts[page.slot] = line;
    }
    if (step == 1 || step == -1)
        prefetcher_plan(prefetcher, line, (int32_t)step);
}
