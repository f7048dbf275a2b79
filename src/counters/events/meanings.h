// What each event really counts on each family of CPU, and so what it is compared with.
#pragma once

#include "counters/events/cpu.h"

#include <stdint.h>

// What real hardware does and the basic model does not.
enum effect {
    EFFECT_PREFETCH,
    EFFECT_REPLACEMENT,
    EFFECT_PLACEMENT,
    EFFECT_HUGE_PAGES,
    EFFECT_ZERO_PAGE,
    EFFECT_L3_SHARE,
    EFFECT_COUNT,
};

enum meaning_flag {
    MEANING_DEFAULT = 1 << 0,    // counted when -e is not given
    MEANING_SAMPLED = 1 << 1,    // sampled by `run` when -e is not given
    MEANING_PARTIAL = 1 << 2,    // counts only part of the metric, so falling short proves nothing
    MEANING_PREFETCHES = 1 << 3, // also counts the prefetches of the metric's level
    MEANING_BULK = 1 << 4,       // does not count the elements of a `rep` one by one
    MEANING_INTERRUPTS = 1 << 5, // gains one for each interrupt and page fault
    // counts an instruction once however many accesses it makes, and may count software prefetches
    MEANING_BY_INSTRUCTION = 1 << 6,
    MEANING_FILL_BUFFER = 1 << 7, // leaves out hits on a line that is still on its way
    MEANING_COALESCED = 1 << 8,   // of a TLB that can hold neighbouring pages in one entry
};

struct meaning {
    unsigned families;  // enum cpu_family
    const char *name;   // as perf spells it
    uint64_t code;      // the raw code, or 0 for one of the kernel's generic events
    const char *metric; // or a sum or difference; NULL if the model has no counterpart
    double tolerance;
    unsigned effects; // a bit for each enum effect that can move it
    unsigned flags;   // enum meaning_flag
    const char *counts;
};

// In place of the list's, beside a simulation that counted them.
extern const struct meaning meaning_of_branches;

const struct meaning *meaning_list(size_t *count);
// `name` has no modifiers. It may be a raw code such as "r81d0", or another of perf's names for the
// same code. NULL if nothing is known.
const struct meaning *meaning_find(const char *name, enum cpu_family family);
// Hits are compared with a difference, such as "loads-l1d.read_misses".
bool meaning_counts_hits(const struct meaning *meaning);
