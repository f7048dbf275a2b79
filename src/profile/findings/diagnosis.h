// Why lines miss on objects. A *cause* gathers the access points that one change would cure.
#pragma once

#include "profile/views/access_point.h"

#define DTLB_MISSES METRIC_TLB(LEVEL_DTLB, TLB_MISSES)

enum {
    MANY_BLOCKS = 1000, // from one place, as the nodes of a list, a tree or a hash table are
};

enum pattern {
    PATTERN_NONE,
    PATTERN_COLUMNS,     // strides over bytes that it comes back for
    PATTERN_RECORDS,     // strides over bytes that it never wants
    PATTERN_STRIDE,      // one of those two, in a result that does not say which
    PATTERN_INTERLEAVED, // strides over bytes that another thread takes
    PATTERN_SCATTERED,   // leaves lines unused, with no stride that a loop could change
    PATTERN_ALIGNED,     // conflicts that no stride explains
    PATTERN_PAGES,       // misses only the TLB too often
};

struct miss_cause {
    enum pattern pattern;
    VECTOR(const struct access_point *) points; // the first speaks for all
    uint64_t misses;                            // in the first data cache
    uint64_t fetched_bytes, used_bytes;
    uint64_t conflicts[CACHE_LEVELS]; // those that the layout explains
    uint64_t tlb_misses;              // of the access points that have too many
    uint64_t coherence_misses;
    uint64_t line_wait, tlb_wait; // as in an access point
};

struct miss_causes {
    const struct profile *profile;
    struct access_points points;
    VECTOR(struct miss_cause) all;
};

void causes_build(struct miss_causes *causes, const struct profile *profile);
void causes_free(struct miss_causes *causes);

// How many of a level's sets a walk with this stride uses.
uint64_t sets_reached(const struct machine *machine, enum cache_level level, uint64_t stride);

// Whether the stride could be the length of the object's rows, or the distance between its blocks.
bool stride_fits_rows(const struct access_point *point);

static inline bool wastes_lines(uint64_t used_bytes, uint64_t fetched_bytes) {
    return fetched_bytes && used_bytes <= fetched_bytes / 2;
}
