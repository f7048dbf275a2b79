// The loops that the probes time. Each does `count` operations, a multiple of LOOP_UNROLLED where
// it takes nothing else, and gives a result that depends on all of them.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    LOOP_UNROLLED = 32
};

// In these, each operation waits for the last.
uint64_t loop_add(size_t count);
uint64_t loop_forward(size_t count); // a store, a load of it, and an addition
uint64_t loop_float(size_t count);   // products and additions in turn
uint64_t loop_divide(size_t count);  // a division and an addition
void *loop_chase(void *link, size_t count);

// Branches by the bits of the words, of which it takes one for LOOP_UNROLLED branches. Gives how
// many were 1.
uint64_t loop_branch(const uint32_t *directions, size_t count);

// Advances each of the chains by `steps` links, in turn.
void loop_chase_many(void **links, size_t chains, size_t steps);
// Advances two chains by `steps` links, calling `filler` after each load.
void loop_chase_apart(void *links[2], void (*filler)(void), size_t steps);

// These read words that must be 0, and add each to the next address so that the loads wait in turn.
// At random among so many places, `stride` bytes apart.
uint64_t loop_random(const char *zeroes, size_t places, size_t stride, uint64_t seed, size_t count);
uint64_t loop_stride(const char *zeroes, size_t stride, size_t count);
// A line of each stream in turn, for `steps` lines.
uint64_t loop_streams(const char *const *zeroes, size_t streams, size_t steps);

// As loop_random, but the loads do not wait.
uint64_t loop_scatter(const char *memory, size_t places, size_t stride, uint64_t seed,
                      size_t count);
