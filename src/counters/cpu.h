// CPUs by the names that --cpu and result files use, and the families whose events mean the same.
#pragma once

#include "base/error.h"

#include <stddef.h>

// Each is a bit, so that a fact can name all the families of which it is true.
enum cpu_family {
    CPU_SKYLAKE = 1 << 0,     // Skylake to Ice Lake and Tiger Lake
    CPU_GOLDEN_COVE = 1 << 1, // and later performance cores
    CPU_ZEN2 = 1 << 2,        // Zen to Zen 2
    CPU_ZEN3 = 1 << 3,        // Zen 3 to Zen 5
    CPU_NEOVERSE = 1 << 4,
    CPU_UNKNOWN = 1 << 5,
    CPU_ANY = (1 << 6) - 1,
};

struct cpu {
    const char *name;
    enum cpu_family family;
};

// The last of them is "unknown".
const struct cpu *cpu_list(size_t *count);
// Letter case, hyphens, underscores and spaces make no difference.
const struct cpu *cpu_find(const char *name, struct error *error);
const struct cpu *cpu_unknown(void);
const struct cpu *cpu_host(void);
// Identifies the first processor in a file laid out like /proc/cpuinfo.
const struct cpu *cpu_identify(const char *path);
