// CPUs by the names that --cpu and result files use, and the families whose events mean the same.
#pragma once

#include "base/error.h"

#include <stddef.h>

// Each is a bit, so that a fact can name all the families of which it is true.
enum cpu_family {
    CPU_HASWELL = 1 << 0,     // and Broadwell
    CPU_SKYLAKE = 1 << 1,     // to Ice Lake and Rocket Lake
    CPU_TIGER_LAKE = 1 << 2,  // which lacks some of Ice Lake's L2 events
    CPU_GOLDEN_COVE = 1 << 3, // to Redwood Cove
    CPU_LION_COVE = 1 << 4,   // and later performance cores, which have a level between L1 and L2
    CPU_GRACEMONT = 1 << 5,   // and Crestmont, in CPUs that have only efficiency cores
    CPU_ZEN2 = 1 << 6,        // Zen to Zen 2
    CPU_ZEN3 = 1 << 7,        // Zen 3 to Zen 5
    CPU_NEOVERSE = 1 << 8,
    CPU_ARM = 1 << 9, // any other core with Arm's own PMU, PMUv3
    CPU_UNKNOWN = 1 << 10,
    CPU_ANY = (1 << 11) - 1,
};

struct cpu {
    const char *name;
    enum cpu_family family;
    const char *preset; // the machine that has its TLBs, or NULL
};

// The last of them is "unknown".
const struct cpu *cpu_list(size_t *count);
// Letter case, hyphens, underscores and spaces make no difference.
const struct cpu *cpu_find(const char *name, struct error *error);
const struct cpu *cpu_unknown(void);
const struct cpu *cpu_host(void);
// Identifies the first processor in a file laid out like /proc/cpuinfo.
const struct cpu *cpu_identify(const char *path);
// By the cpuid in perf's header: "GenuineIntel,6,85,4", or Arm's MIDR, "0x00000000410fd0c0".
const struct cpu *cpu_from_perf(const char *id);
