// The program tests/programs/measured/known.c, and what a machine must have to measure it.
#pragma once

#include "counters/measure.h"
#include "support/tool.h"

#define KNOWN TEST_PROGRAM("measured/known")

// The address of one of its functions or variables.
uint64_t known_address(const char *name);
// Gives its modes that depend on earlier runs a fresh start, and returns the path of their log.
const char *known_reset_log(void);

// Each skips the test if the machine lacks it.
void need_perf(void);
void need_breakpoints(void);
void need_native_regions(void);
