// The buffer through which the kernel delivers a sampling event's records.
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>

struct ring {
    struct perf_event_mmap_page *control;
    const char *data;
    size_t size; // a power of two of pages
};

bool ring_map(struct ring *ring, int descriptor, size_t size);
void ring_unmap(struct ring *ring);
// Takes the oldest record, in one piece even if it wraps around the end. NULL if there is none.
// The caller frees it.
struct perf_event_header *ring_take(struct ring *ring);
