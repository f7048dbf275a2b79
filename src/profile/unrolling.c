#include "profile/unrolling.h"

#include <string.h>

enum {
    MOST_COPIES = 128
};

struct copy {
    struct {
        uint32_t function, file, line, object;
        uint64_t stride;
    } loop;
    uint64_t phase; // its address, modulo the stride
    struct profile_use *use;
};

static int by_loop(const void *left, const void *right) {
    const struct copy *a = left, *b = right;
    return memcmp(&a->loop, &b->loop, sizeof a->loop);
}

static bool has_phase(const struct copy *copies, size_t count, uint64_t phase) {
    while (count && copies[count - 1].phase != phase)
        count--;
    return count;
}

static bool is_one_of(const struct copy *copy, uint64_t parts, const struct copy *copies,
                      size_t count) {
    uint64_t stride = copy->loop.stride;
    bool even = stride % parts == 0;
    for (uint64_t i = 1; even && i < parts; i++)
        even = has_phase(copies, count, (copy->phase + stride / parts * i) % stride);
    return even;
}

static void undo_loop(const struct copy *copies, size_t count) {
    for (const struct copy *copy = copies; copy < copies + count; copy++) {
        uint64_t parts = count;
        while (parts > 1 && !is_one_of(copy, parts, copies, count))
            parts--;
        copy->use->stride /= parts;
    }
}

void unrolling_undo(struct profile *profile, const uint64_t *last_addresses) {
    VECTOR(struct copy) copies = {0};
    vector_each (use, &profile->uses) {
        const struct profile_site *site = &profile->sites.items[use->site];
        if (use->stride && use->stride_misses > 1)
            vector_push(
                &copies,
                (struct copy){{site->function, site->file, site->line, use->object, use->stride},
                              last_addresses[use - profile->uses.items] % use->stride,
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
