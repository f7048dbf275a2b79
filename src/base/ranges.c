#include "base/ranges.h"

#include <string.h>

// The index of the first range that ends after `address`.
static size_t first_ending_after(const struct ranges *ranges, uint64_t address) {
    size_t low = 0;
    for (size_t count = ranges->sorted.count; count; count /= 2)
        low += ranges->sorted.items[low + count / 2].end <= address ? count - count / 2 : 0;
    return low;
}

const struct range *ranges_find(const struct ranges *ranges, uint64_t address) {
    size_t i = first_ending_after(ranges, address);
    bool found = i < ranges->sorted.count && ranges->sorted.items[i].start <= address;
    return found ? &ranges->sorted.items[i] : NULL;
}

uint32_t ranges_value(const struct ranges *ranges, uint64_t start, uint64_t end) {
    const struct range *items = ranges->sorted.items;
    size_t first = first_ending_after(ranges, start), count = ranges->sorted.count;
    if (first == count || items[first].start >= end)
        return 0;
    for (size_t i = first; start < end; start = items[i++].end)
        if (i == count || items[i].start > start || items[i].value != items[first].value)
            return RANGES_MIXED;
    return items[first].value;
}

void ranges_set(struct ranges *ranges, uint64_t start, uint64_t end, uint32_t value) {
    if (start >= end)
        return;
    size_t count = ranges->sorted.count, first = first_ending_after(ranges, start), past = first;
    struct range *items = ranges->sorted.items =
        vector_make_room(ranges->sorted.items, count + 2, &ranges->sorted.capacity, sizeof *items);
    while (past < count && items[past].start < end)
        past++;

    struct range pieces[3];
    size_t piece_count = 0;
    if (first < past && items[first].start < start)
        pieces[piece_count++] = (struct range){items[first].start, start, items[first].value};
    if (value)
        pieces[piece_count++] = (struct range){start, end, value};
    if (first < past && items[past - 1].end > end)
        pieces[piece_count++] = (struct range){end, items[past - 1].end, items[past - 1].value};
    memmove(items + first + piece_count, items + past, (count - past) * sizeof *items);
    memcpy(items + first, pieces, piece_count * sizeof *items);
    ranges->sorted.count = count - (past - first) + piece_count;
}

void ranges_move(struct ranges *ranges, uint64_t start, uint64_t end, uint64_t target) {
    VECTOR(struct range) moved = {0};
    for (size_t i = first_ending_after(ranges, start);
         i < ranges->sorted.count && ranges->sorted.items[i].start < end; i++) {
        struct range *range = vector_push(&moved, ranges->sorted.items[i]);
        range->start = (range->start > start ? range->start : start) - start + target;
        range->end = (range->end < end ? range->end : end) - start + target;
    }
    ranges_set(ranges, start, end, 0);
    ranges_set(ranges, target, range_end(target, end - start), 0);
    vector_each (range, &moved)
        ranges_set(ranges, range->start, range->end, range->value);
    vector_free(&moved);
}

struct ranges ranges_copy(const struct ranges *ranges) {
    size_t count = ranges->sorted.count;
    return (struct ranges){
        {memory_copy(ranges->sorted.items, count, sizeof(struct range)), count, count}};
}

void ranges_free(struct ranges *ranges) {
    vector_free(&ranges->sorted);
}
