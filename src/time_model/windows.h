// Which of a thread's instructions are modelled. A run's start is modelled whole, and after that
// only *windows*, at random distances. They depend on nothing but counts of instructions, so every
// run of a program has the same.
#pragma once

#include <stdint.h>

enum window_phase {
    PHASE_GAP,
    PHASE_WARM_UP,
    PHASE_SAMPLE,
};

// All zeroes is a thread that has yet to start. A seed in `random` keeps threads out of step.
struct windows {
    enum window_phase phase;
    uint64_t left;   // instructions in this phase
    uint64_t weight; // of this window's samples: 1 over the share of instructions that are sampled
    uint64_t random;
};

// Once `left` is 0. `instructions` are those of all threads so far.
void windows_advance(struct windows *windows, uint64_t instructions);
