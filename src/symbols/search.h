// The search in a sorted array of things that each start at an address.
#pragma once

#include <stddef.h>
#include <stdint.h>

// How many items start at or before `address`. `first` is the start address in the first one.
static inline size_t count_up_to(const uint64_t *first, size_t count, size_t size,
                                 uint64_t address) {
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (*(const uint64_t *)((const char *)first + middle * size) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
