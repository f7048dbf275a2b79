#include "sim/plain/stlb.h"

#include "base/memory.h"

#include <string.h>

struct plain_stlb *stlb_new(struct cache_shape shape) {
    size_t count = STLB_FIRST_SLOT + cache_slot_count(&shape);
    struct plain_stlb *stlb = memory_new(1, sizeof *stlb);
    stlb->tags = memory_new(2 * count, sizeof *stlb->tags);
    stlb->ages = stlb->tags + count;
    stlb->sets = shape.sets;
    stlb->stride = (uint32_t)(cache_slot_count(&shape) / shape.sets);
    memset(stlb->tags, 0xff, count * sizeof *stlb->tags);
    for (size_t first = STLB_FIRST_SLOT; first < count; first += stlb->stride)
        for (uint32_t way = shape.ways; way < stlb->stride; way++)
            stlb->ages[first + way] = NEVER_OLDEST;
    return stlb;
}

void stlb_delete(struct plain_stlb *stlb) {
    if (stlb)
        free(stlb->tags);
    free(stlb);
}
