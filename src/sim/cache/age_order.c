#include "sim/cache/age_order.h"

#include "base/memory.h"

#include <stdbool.h>
#include <string.h>

#define SKIPPED 0x80000000U // added to a way

void age_order_free(struct age_order *order) {
    free(order->ways);
}

static void sort_by_digit(const uint32_t *from, uint32_t *to, uint32_t count, const uint64_t *ages,
                          uint64_t least, unsigned shift) {
    uint32_t starts[256] = {0};
    for (uint32_t i = 0; i < count; i++)
        starts[(ages[from[i]] - least) >> shift & 0xff]++;
    for (uint32_t digit = 0, start = 0; digit < COUNT_OF(starts); digit++) {
        start += starts[digit];
        starts[digit] = start - starts[digit];
    }
    for (uint32_t i = 0; i < count; i++)
        to[starts[(ages[from[i]] - least) >> shift & 0xff]++] = from[i];
}

// `spare` has as much room.
static void sort_by_digits(uint32_t *ways, uint32_t *spare, uint32_t count, const uint64_t *ages) {
    uint64_t least = UINT64_MAX, most = 0;
    bool sorted = true;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t age = ages[ways[i]];
        sorted &= age >= most;
        least = age < least ? age : least;
        most = age > most ? age : most;
    }
    for (unsigned shift = 0; !sorted && shift < 64 && (most - least) >> shift; shift += 8) {
        sort_by_digit(ways, spare, count, ages, least, shift);
        memcpy(ways, spare, count * sizeof *ways);
    }
}

// Ways that were replaced and not used again are still in order. Only the others are sorted, and
// then merged back: those that were skipped, and those that are later than some way behind them.
static void sort_by_age(uint32_t *order, uint32_t *late, uint32_t count, const uint64_t *ages) {
    uint32_t first = count, late_count = 0; // of those in order
    uint64_t least = UINT64_MAX;
    for (uint32_t i = count; i--;) {
        uint32_t way = order[i];
        if (way & SKIPPED || ages[way] > least) {
            late[count - ++late_count] = way & ~SKIPPED;
        } else {
            order[--first] = way;
            least = ages[way];
        }
    }
    const uint32_t *end = late + count;
    late += count - late_count;
    sort_by_digits(late, order, late_count, ages);
    for (uint32_t *next = order; late < end; late++) {
        while (first < count && ages[order[first]] < ages[*late])
            *next++ = order[first++];
        *next++ = *late;
    }
}

uint32_t age_order_search(struct age_order *order, const uint64_t *ages, uint32_t count) {
    if (!order->ways) {
        order->ways = memory_new(count, 2 * sizeof *order->ways);
        for (uint32_t way = 0; way < count; way++)
            order->ways[way] = way;
    }
    uint32_t *end = order->ways + count;
    while (order->left && ages[*(end - order->left)] > order->epoch)
        *(end - order->left--) |= SKIPPED;
    if (!order->left) {
        sort_by_age(order->ways, end, count, ages);
        order->epoch = ages[end[-1]];
        order->left = count;
    }
    return *(end - order->left--);
}
