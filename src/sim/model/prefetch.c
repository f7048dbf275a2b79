#include "sim/model/prefetch.h"

#include "sim/model/addresses.h"

struct prefetcher *prefetcher_new(const struct machine_cache *cache) {
    if (cache->prefetch == PREFETCH_NONE)
        return NULL;
    struct prefetcher *prefetcher = memory_new(1, sizeof *prefetcher);
    prefetcher->kind = cache->prefetch;
    prefetcher->page_shift = SMALL_PAGE_SHIFT - number_log2(cache->line);
    return prefetcher;
}

void prefetcher_delete(struct prefetcher *prefetcher) {
    if (!prefetcher)
        return;
    vector_free(&prefetcher->planned);
    free(prefetcher);
}

void prefetcher_plan(struct prefetcher *prefetcher, uint64_t alert, int32_t step) {
    uint64_t room = (step < 0 ? alert : ~alert) & (((uint64_t)1 << prefetcher->page_shift) - 1);
    uint32_t depth = prefetcher->kind == PREFETCH_STREAM ? PREFETCH_DEPTH : 1;
    vector_push(&prefetcher->planned,
                (struct prefetches){alert, step, room < depth ? (uint32_t)room : depth});
}
