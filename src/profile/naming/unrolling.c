#include "profile/naming/unrolling.h"

#include <string.h>

enum {
    MOST_COPIES = 128
};

struct unrolled_copy {
    struct {
        uint32_t function, file, line, object;
        uint64_t stride;
        uint32_t stores; // 1 or 0; a load is no copy of a store
        uint32_t allocation;
    } loop;
    uint64_t address; // its last
    struct profile_use *use;
};

static int by_loop(const void *left, const void *right) {
    const struct unrolled_copy *a = left, *b = right;
    return memcmp(&a->loop, &b->loop, sizeof a->loop);
}

static bool has_address(const struct unrolled_copy *copies, size_t count, uint64_t address) {
    while (count && copies[count - 1].address != address)
        count--;
    return count;
}

// The copies of one instruction end within a stride of each other. Two that walk different arrays
// do not, wherever those lie.
static bool is_one_of(const struct unrolled_copy *copy, uint64_t parts,
                      const struct unrolled_copy *copies, size_t count) {
    uint64_t stride = copy->loop.stride;
    bool even = stride % parts == 0;
    for (uint64_t i = 1; even && i < parts; i++) {
        uint64_t address = copy->address + stride / parts * i;
        even = has_address(copies, count, address) || has_address(copies, count, address - stride);
    }
    return even;
}

static void undo_loop(const struct unrolled_copy *copies, size_t count) {
    for (const struct unrolled_copy *copy = copies; copy < copies + count; copy++) {
        uint64_t parts = count;
        while (parts > 1 && !is_one_of(copy, parts, copies, count))
            parts--;
        copy->use->stride /= parts;
    }
}

void unrolling_undo(struct profile *profile, const uint64_t *last_addresses) {
    VECTOR(struct unrolled_copy) copies = {0};
    vector_each (use, &profile->uses) {
        const struct profile_site *site = &profile->sites.items[use->site];
        bool stores =
            !tally_get(&profile->tallies, use->tally, METRIC_CACHE(LEVEL_L1D, CACHE_READ_MISSES));
        if (use->stride && use->stride_misses > 1)
            vector_push(&copies,
                        (struct unrolled_copy){{site->function, site->file, site->line, use->object,
                                                use->stride, stores, use->allocation},
                                               last_addresses[use - profile->uses.items],
                                               use});
    }
    vector_sort(&copies, by_loop);
    for (size_t start = 0, end = 0; start < copies.count; start = end) {
        while (end < copies.count && by_loop(&copies.items[start], &copies.items[end]) == 0)
            end++;
        if (end - start <= MOST_COPIES)
            undo_loop(copies.items + start, end - start);
    }
    vector_free(&copies);
}
