// The instructions that time a load. Translated code holds a copy of them, so the program's loads
// and those that calibrate the clock are timed in exactly the same way.
#pragma once

#include "trace/timed_load.h"
#include "trace/x86_64/instruction.h"

// Times a load of the bytes from `first` to `last`.
struct load_clock load_timer_run(const void *first, const void *last);

// The copy takes those addresses in rsi and rdi, and leaves the readings in these registers. It
// also overwrites rdx, and changes nothing else, not even a flag.
extern const uint8_t load_timer_start[], load_timer_end[];
extern const enum gpr load_timer_results[CLOCK_READINGS];
