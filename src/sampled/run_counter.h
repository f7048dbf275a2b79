// Walks over records without looking at their addresses, and counts how often each block ran. It
// takes about as long as the program needs to write them.
#pragma once

#include "base/inline.h"
#include "base/number.h"
#include "base/vector.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    RARE_RUNS = 64
};

struct counted_block {
    uint64_t runs;
    uint32_t words;        // of its record
    uint32_t instructions; // UINT32_MAX stops the walk
};

// All zeroes is an empty one.
struct run_counter {
    VECTOR(struct counted_block) blocks; // by number
    VECTOR(uint32_t) ran;                // the numbers of those with runs
};

// Words of 0 undefine the block. Its runs stay.
void run_counter_define(struct run_counter *counter, uint32_t number, uint32_t words,
                        uint32_t instructions);

// A block's first run since its `runs` were 0 is rare, and so is one in RARE_RUNS after it.
typedef void record_visitor(void *context, uint64_t number, const uint64_t *record, bool is_rare);

// Goes past whole records while they hold at most `*left` instructions, and subtracts those. The
// words are as for stream_sink's `records`. Each record is shown to `visit`, unless that is NULL.
INLINE const uint64_t *run_counter_visit(struct run_counter *counter, const uint64_t *words,
                                         const uint64_t *end, uint64_t *left, record_visitor *visit,
                                         void *context) {
    enum {
        // The records are in another CPU's cache, and each one's place depends on the one before.
        PREFETCH_BYTES = 1024
    };
    struct counted_block *blocks = counter->blocks.items;
    uint64_t count = counter->blocks.count, most = number_min(*left, INT32_MAX);
    uint64_t rest = most;
    for (;;) {
        uint64_t number = *(const volatile uint64_t *)words;
        __builtin_prefetch(
            (const void *)((uintptr_t)words + PREFETCH_BYTES)); // NOLINT: may be past `end`
        if (number >= count)
            break;
        struct counted_block *block = &blocks[number];
        const uint64_t *next = words + block->words;
        if (block->instructions > rest || next > end)
            break;
        rest -= block->instructions;
        if (__builtin_expect(block->runs++ % RARE_RUNS == 0, 0)) {
            if (block->runs == 1)
                vector_push(&counter->ran, (uint32_t)number);
            if (visit)
                visit(context, number, words, true);
        } else if (visit) {
            visit(context, number, words, false);
        }
        words = next;
    }
    *left -= most - rest;
    return words;
}

// The same, with no visitor.
const uint64_t *run_counter_pass(struct run_counter *counter, const uint64_t *words,
                                 const uint64_t *end, uint64_t *left);
void run_counter_free(struct run_counter *counter);
