// The path for any CPU.
#include "sim/run/path.h"

static inline size_t find_lane(const uint64_t *values, uint32_t count, uint64_t value) {
    for (uint32_t lane = 0; lane < count; lane++)
        if (values[lane] == value)
            return lane;
    return count;
}

static inline size_t oldest_lane(const uint64_t *ages, uint32_t count) {
    uint64_t least = UINT64_MAX;
    for (uint32_t lane = 0; lane < count; lane++) {
        uint64_t ranked = ages[lane] * CACHE_MAX_SCANNED_WAYS + lane;
        least = ranked < least ? ranked : least;
    }
    return least % CACHE_MAX_SCANNED_WAYS;
}

static inline struct replaced_lane replace_oldest(struct lanes set, uint32_t count, uint64_t line,
                                                  uint64_t now) {
    return replace_lane(set, oldest_lane(set.ages, count), line, now);
}

static inline uint32_t equal_bytes(const uint8_t *bytes, uint8_t value) {
    uint32_t equal = 0;
    for (uint32_t lane = 0; lane < RECENCY_LANES; lane++)
        equal |= (uint32_t)(bytes[lane] == value) << lane;
    return equal;
}

#include "sim/plain/first.h"

const struct path path_portable = PATH_ROUTINES;
