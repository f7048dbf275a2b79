// Accesses and misses by their offset, in bins of a power of two of bytes. Only pages of bins that
// are in use take memory. The bins are as narrow as it takes to keep the offsets apart, until
// memory runs short and they are widened.
#pragma once

#include "base/map.h"

#include <stdbool.h>

enum {
    BINS_IN_PAGE = 64,
    WIDEST_ACCESS = 255, // a wider one is noted as this
};

// Of the accesses that start in it.
struct bin {
    uint64_t accesses : 48;
    uint64_t narrowest : 8, widest : 8; // their sizes; the first is 1 only if all are
    uint64_t misses;
};

struct histogram {
    unsigned shift; // of a bin's bytes
    bool rounded;   // some access does not start where its bin does
    struct map pages;
};

struct histogram histogram_empty(void);
void histogram_free(struct histogram *histogram);

// Counts an access, narrowing the bins for it if that adds at most `spare_pages`.
void histogram_add(struct histogram *histogram, uint64_t offset, uint32_t size, bool missed,
                   size_t spare_pages);
// Doubles the bins' width.
void histogram_widen(struct histogram *histogram);

// Visits each bin that has accesses, in the order of their offsets.
void histogram_visit(const struct histogram *histogram,
                     void (*visit)(void *context, uint64_t offset, const struct bin *bin),
                     void *context);
