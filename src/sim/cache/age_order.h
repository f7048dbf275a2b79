// Finds the oldest of any number of ages, in constant time on average.
//
// A recency list would put several stores into every hit. Instead the ways are sorted by age now
// and then, and victims are taken in that order, skipping ways that were used since. The order runs
// out only after every way was used or replaced, which pays for the next sort.
#pragma once

#include <stdint.h>

// All zeroes is the start.
struct age_order {
    uint32_t *ways; // from the oldest at the last sort, and then as much spare room
    uint32_t left;  // how many at their end have not been taken
    uint64_t epoch; // the latest age at that sort
};

void age_order_free(struct age_order *order);
uint32_t age_order_search(struct age_order *order, const uint64_t *ages, uint32_t count);

// The caller must raise that way's age, and ages may only change to later than all the others.
static inline uint32_t age_order_oldest(struct age_order *order, const uint64_t *ages,
                                        uint32_t count) {
    if (__builtin_expect(!order->left || ages[order->ways[count - order->left]] > order->epoch, 0))
        return age_order_search(order, ages, count);
    return order->ways[count - order->left--];
}
