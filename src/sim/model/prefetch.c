#include "sim/model/prefetch.h"

#include <string.h>

enum {
    STREAMS = 16,
    STREAM_DEPTH = 4, // lines ahead
    PAGE_SHIFT = 12,
};

struct prefetcher {
    enum cache_level level;
    enum prefetch kind;
    unsigned page_shift; // from lines to pages
    VECTOR(uint64_t) alerts;
    uint64_t streams[STREAMS]; // the last alert in each of the latest pages, the latest first
    size_t stream_count;
};

struct prefetcher *prefetcher_new(const struct machine *machine, enum cache_level level) {
    const struct machine_cache *cache = &machine->caches[level];
    if (!machine_has_cache(machine, level) || cache->prefetch == PREFETCH_NONE)
        return NULL;
    struct prefetcher *prefetcher = memory_new(1, sizeof *prefetcher);
    prefetcher->level = level;
    prefetcher->kind = cache->prefetch;
    prefetcher->page_shift = PAGE_SHIFT - number_log2(cache->line);
    return prefetcher;
}

void prefetcher_delete(struct prefetcher *prefetcher) {
    if (prefetcher)
        vector_free(&prefetcher->alerts);
    free(prefetcher);
}

void prefetcher_alert(struct prefetcher *prefetcher, uint64_t line) {
    vector_push(&prefetcher->alerts, line);
}

static bool same_page(const struct prefetcher *prefetcher, uint64_t a, uint64_t b) {
    return !((a ^ b) >> prefetcher->page_shift);
}

// Records the alert, and returns 1 or -1 if it is next to the page's last one, and otherwise 0.
static int64_t follow_stream(struct prefetcher *prefetcher, uint64_t line) {
    uint64_t *streams = prefetcher->streams;
    size_t i = 0;
    while (i < prefetcher->stream_count && !same_page(prefetcher, streams[i], line))
        i++;
    int64_t step = i < prefetcher->stream_count ? (int64_t)(line - streams[i]) : 0;
    if (i == STREAMS)
        i--;
    else if (i == prefetcher->stream_count)
        prefetcher->stream_count++;
    memmove(streams + 1, streams, i * sizeof *streams);
    streams[0] = line;
    return step == 1 || step == -1 ? step : 0;
}

void prefetcher_run(struct prefetcher *prefetcher, struct lookup *lookup) {
    bool stream = prefetcher->kind == PREFETCH_STREAM;
    vector_each (alert, &prefetcher->alerts) {
        int64_t step = stream ? follow_stream(prefetcher, *alert) : 1;
        for (int64_t ahead = 1; step && ahead <= (stream ? STREAM_DEPTH : 1); ahead++) {
            uint64_t line = *alert + (uint64_t)(ahead * step);
            if (same_page(prefetcher, line, *alert))
                hierarchy_prefetch(lookup, prefetcher->level, line);
        }
    }
    prefetcher->alerts.count = 0;
}
