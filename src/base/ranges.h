// Ranges of addresses that do not overlap, each with a value. All zeroes is an empty set.
#pragma once

#include "base/vector.h"

#include <stdbool.h>
#include <stdint.h>

#define RANGES_MIXED UINT32_MAX

struct range {
    uint64_t start, end;
    uint32_t value;
};

struct ranges {
    VECTOR(struct range) sorted;
};

// A value of 0 only clears.
void ranges_set(struct ranges *ranges, uint64_t start, uint64_t end, uint32_t value);
// NULL if no range holds the address.
const struct range *ranges_find(const struct ranges *ranges, uint64_t address);
// The value that every address from `start` to `end` has: 0 outside all ranges, or RANGES_MIXED.
uint32_t ranges_value(const struct ranges *ranges, uint64_t start, uint64_t end);
// Moves whatever lies between `start` and `end`, replacing what was at the target.
void ranges_move(struct ranges *ranges, uint64_t start, uint64_t end, uint64_t target);
struct ranges ranges_copy(const struct ranges *ranges);
void ranges_free(struct ranges *ranges);

// For a length that may reach past the last address.
static inline uint64_t range_end(uint64_t start, uint64_t length) {
    return start + length < start ? UINT64_MAX : start + length;
}
