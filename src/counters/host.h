// The geometry of the machine that cachecheck runs on.
#pragma once

#include "sim/machine.h"

// What could not be read and was taken from the generic machine or a preset instead, as a list
// for people: "dtlb ways, stlb". Empty if everything was read.
struct host_assumptions {
    char text[256];
};

// Describes the `host` machine: caches from sysfs and TLBs from CPUID. The result is always valid.
void host_machine(struct machine *machine, struct host_assumptions *assumed);
// The same caches, read from a folder laid out like /sys/devices/system/cpu/cpu0/cache.
void host_read_caches(const char *folder, struct machine *machine,
                      struct host_assumptions *assumed);
