// The geometry of the machine that cachecheck runs on.
#pragma once

#include "counters/events/cpu.h"
#include "counters/host/tlb_geometry.h"

// What could not be read and was taken from the generic machine or a preset instead, as a list
// for people: "dtlb ways, stlb". Empty if everything was read.
struct host_assumptions {
    char text[256];
};

// As the kernel reports them, with nothing assumed: 0 for a level of which it says nothing.
struct host_cache_sizes {
    uint64_t of[CACHE_LEVELS];
};
struct host_cache_sizes host_cache_sizes(void);

// Describes the `host` machine: a performance core's caches from sysfs, and its TLBs. The result is
// always valid.
void host_machine(struct machine *machine, struct host_assumptions *assumed);
// The same caches, read from a folder laid out like /sys/devices/system/cpu/cpu0/cache.
void host_read_caches(const char *folder, struct machine *machine,
                      struct host_assumptions *assumed);
// The same TLBs: those of the CPU's preset if it has one, or else those that were `found` by CPUID.
void host_choose_tlbs(const struct cpu *cpu, const struct tlb_geometry found[TLB_LEVELS],
                      struct machine *machine, struct host_assumptions *assumed);
