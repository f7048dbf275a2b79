// The parts of an event's name as perf writes it: "cycles:upp", "cpu_core/cycles/u", "mem:0x40:x".
#pragma once

#include <stdbool.h>

struct event_name {
    char pmu[64];       // before the first slash, or ""
    char base[256];     // with aliases such as "faults" resolved
    bool user, kernel;  // neither is set if the name does not say
    unsigned precision; // the number of p's; P asks for the most
};

enum {
    MOST_PRECISE = 3
};

struct event_name event_name_split(const char *text);
// Whether it counts nanoseconds.
bool event_name_is_clock(const char *text);
