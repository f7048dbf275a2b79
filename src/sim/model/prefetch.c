#include "sim/model/prefetch.h"

enum {
    PAGE_SHIFT = 12
};

struct prefetcher *prefetcher_new(const struct machine_cache *cache) {
    if (cache->prefetch == PREFETCH_NONE)
        return NULL;
    struct prefetcher *prefetcher = memory_new(1, sizeof *prefetcher);
    prefetcher->kind = cache->prefetch;
    prefetcher->page_shift = PAGE_SHIFT - number_log2(cache->line);
    cache_init(&prefetcher->pages, (struct cache_shape){1, PREFETCH_STREAMS, POLICY_LRU, 0}, NULL,
               0);
    return prefetcher;
}

void prefetcher_delete(struct prefetcher *prefetcher) {
    if (!prefetcher)
        return;
    vector_free(&prefetcher->alerts);
    cache_free(&prefetcher->pages);
    free(prefetcher);
}

// Records the alert, and returns 1 or -1 if it is next to the page's last one, and otherwise 0.
static int64_t follow_stream(struct prefetcher *prefetcher, uint64_t line) {
    struct page_lookup page = cache_access(&prefetcher->pages, line >> prefetcher->page_shift, 0,
                                           (struct cache_form){.ranked = true, .narrow = true});
    int64_t step = page.missed ? 0 : (int64_t)(line - prefetcher->last_alerts[page.slot]);
    prefetcher->last_alerts[page.slot] = line;
    return step == 1 || step == -1 ? step : 0;
}

struct prefetches prefetcher_plan(struct prefetcher *prefetcher, uint64_t alert) {
    bool stream = prefetcher->kind == PREFETCH_STREAM;
    int64_t step = stream ? follow_stream(prefetcher, alert) : 1;
    uint64_t last_in_page = ((uint64_t)1 << prefetcher->page_shift) - 1;
    uint64_t room = !step ? 0 : (step < 0 ? alert : ~alert) & last_in_page;
    uint64_t depth = stream ? PREFETCH_DEPTH : 1;
    return (struct prefetches){step, (unsigned)(room < depth ? room : depth)};
}
