// The path for any CPU.
#include "sim/cache/cache.h"

static inline uint32_t find_lane(const uint64_t *values, uint32_t count, uint64_t value,
                                 uint64_t ignored_bits) {
    for (uint32_t lane = 0; lane < count; lane++)
        if ((values[lane] & ~ignored_bits) == value)
            return lane;
    return NO_SLOT;
}

static inline uint32_t oldest_lane(const uint64_t *ages, uint32_t count) {
    uint64_t least = UINT64_MAX;
    for (uint32_t lane = 0; lane < count; lane++) {
        uint64_t ranked = ages[lane] * CACHE_MAX_SCANNED_WAYS + lane;
        least = ranked < least ? ranked : least;
    }
    return least % CACHE_MAX_SCANNED_WAYS;
}

static inline void push_lanes(uint64_t *values, uint32_t count, uint32_t last, uint64_t value) {
    (void)count;
    for (uint32_t lane = 0; lane <= last; lane++) {
        uint64_t displaced = values[lane];
        values[lane] = value;
        value = displaced;
    }
}

#include "sim/run/plain.h"

const struct path path_portable = PATH_ROUTINES;
