// Which of a thread's instructions are modelled. A run's start is modelled whole, and after that
// only *windows*. They come ever more seldom, except in a loop that has had few, so that a short
// phase is not overlooked. They depend on nothing but the sequence of instructions, so every run of
// a program has the same.
#pragma once

#include "base/map.h"

enum window_phase {
    PHASE_GAP,     // whose end is a chance to open a window
    PHASE_LEAD_IN, // a last gap, longer than any block
    PHASE_WARM_UP,
    PHASE_SAMPLE,
};

// What the threads share. All zeroes is a new one.
struct window_history {
    uint64_t instructions; // so far
    struct map visits;     // by stretch of code: the gaps that began and ended there
};

// All zeroes is a thread that has yet to start. A seed in `random` keeps threads out of step.
struct windows {
    enum window_phase phase;
    uint64_t left;   // instructions in this phase
    uint64_t weight; // 1 over the share of instructions that are sampled
    uint64_t stretch, credit, random;
};

// Begins the next phase, at the instruction with this address. Except at a thread's start, what
// follows PHASE_GAP is a gap too.
void windows_advance(struct windows *windows, struct window_history *history, uint64_t address);
