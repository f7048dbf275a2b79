// Lines are found through a chained hash table.
//
// A recency list would put several stores into every hit. Instead the ways are sorted by time now
// and then, and victims are taken in that order, skipping ways that were used since. The list runs
// out only after every way was used or replaced, which pays for the next sort.
#include "sim/cache/wide.h"

#include "base/hash.h"
#include "base/memory.h"

#include <string.h>

#define SKIPPED 0x80000000U // added to a way in `order`

struct wide_index *wide_new(size_t slot_count) {
    size_t buckets = (size_t)2 << number_log2(2 * slot_count - 1);
    struct wide_index *wide = memory_new(1, sizeof *wide);
    wide->heads = memory_new(buckets, sizeof *wide->heads);
    wide->next = memory_new(slot_count, sizeof *wide->next);
    wide->order = memory_new(slot_count, sizeof *wide->order);
    wide->spare = memory_new(slot_count, sizeof *wide->spare);
    wide->mask = (uint32_t)(buckets - 1);
    return wide;
}

void wide_delete(struct wide_index *wide) {
    if (!wide)
        return;
    free(wide->heads);
    free(wide->next);
    free(wide->order);
    free(wide->spare);
    free(wide);
}

static uint32_t *head_of(const struct wide_index *wide, uint64_t line) {
    return &wide->heads[hash_near(line) & wide->mask];
}

uint32_t wide_find(const struct wide_index *wide, const uint64_t *tags, uint64_t line) {
    uint32_t number = *head_of(wide, line);
    while (number && tags[number - 1] != line)
        number = wide->next[number - 1];
    return number - 1;
}

void wide_add(struct wide_index *wide, uint64_t line, uint32_t slot) {
    uint32_t *head = head_of(wide, line);
    wide->next[slot] = *head;
    *head = slot + 1;
}

void wide_remove(struct wide_index *wide, const uint64_t *tags, uint32_t slot) {
    uint32_t *link = head_of(wide, tags[slot]);
    while (*link != slot + 1)
        link = &wide->next[*link - 1];
    *link = wide->next[slot];
}

static void sort_by_digit(const uint32_t *from, uint32_t *to, uint32_t count, const uint64_t *times,
                          uint64_t least, unsigned shift) {
    uint32_t starts[256] = {0};
    for (uint32_t i = 0; i < count; i++)
        starts[(times[from[i]] - least) >> shift & 0xff]++;
    for (uint32_t digit = 0, start = 0; digit < COUNT_OF(starts); digit++) {
        start += starts[digit];
        starts[digit] = start - starts[digit];
    }
    for (uint32_t i = 0; i < count; i++)
        to[starts[(times[from[i]] - least) >> shift & 0xff]++] = from[i];
}

// `spare` has as much room.
static void sort_by_digits(uint32_t *ways, uint32_t *spare, uint32_t count, const uint64_t *times) {
    uint64_t least = UINT64_MAX, most = 0;
    bool sorted = true;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t time = times[ways[i]];
        sorted &= time >= most;
        least = time < least ? time : least;
        most = time > most ? time : most;
    }
    for (unsigned shift = 0; !sorted && shift < 64 && (most - least) >> shift; shift += 8) {
        sort_by_digit(ways, spare, count, times, least, shift);
        memcpy(ways, spare, count * sizeof *ways);
    }
}

// Ways that were replaced and not used again are still in order. Only the others are sorted, and
// then merged back: those that were skipped, and those that are later than some way behind them.
static __attribute__((noinline)) void sort_by_time(uint32_t *order, uint32_t *late, uint32_t count,
                                                   const uint64_t *times) {
    uint32_t first = count, late_count = 0; // of those in order
    uint64_t least = UINT64_MAX;
    for (uint32_t i = count; i--;) {
        uint32_t way = order[i];
        if (way & SKIPPED || times[way] > least) {
            late[count - ++late_count] = way & ~SKIPPED;
        } else {
            order[--first] = way;
            least = times[way];
        }
    }
    const uint32_t *end = late + count;
    late += count - late_count;
    sort_by_digits(late, order, late_count, times);
    for (uint32_t *next = order; late < end; late++) {
        while (first < count && times[order[first]] < times[*late])
            *next++ = order[first++];
        *next++ = *late;
    }
}

uint32_t wide_search_oldest(struct wide_index *wide, struct set_state *state, size_t first,
                            uint32_t ways, const uint64_t *times) {
    uint32_t *order = wide->order + first;
    if (!state->epoch) {
        for (uint32_t way = 0; way < ways; way++)
            order[way] = way;
        state->cursor = ways;
    }
    while (state->cursor < ways && times[order[state->cursor]] > state->epoch)
        order[state->cursor++] |= SKIPPED;
    if (state->cursor == ways) {
        sort_by_time(order, wide->spare, ways, times);
        state->epoch = times[order[ways - 1]];
        state->cursor = 0;
    }
    return order[state->cursor++];
}
