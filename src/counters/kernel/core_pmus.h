// The PMUs of the cores, as sysfs lists them. A hybrid CPU has one for each kind of core.
#pragma once

#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    MOST_CORE_KINDS = 4
};

struct core_pmu {
    char name[64];
    uint32_t type;
    unsigned first_cpu;
    cpu_set_t cpus; // empty if the PMU is simply "cpu"
};

// The performance cores come first. Without a PMU, that entry is all zeroes.
struct core_pmus {
    struct core_pmu kinds[MOST_CORE_KINDS];
    size_t count;
};

struct core_pmus core_pmus_read(void);
