// Names for generated code, from the file /tmp/perf-PID.map that a JIT compiler writes for perf.
// Each line is "START SIZE NAME", with the numbers in hex.
#pragma once

#include "base/map.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define GENERATED_MODULE "[generated]"

// Whose maps describe a process's code: its own, and then those of the processes that it was
// forked from since the last exec. Unused places hold 0.
struct lineage {
    pid_t pids[4];
};

struct lineage lineage_of_child(const struct lineage *parent, pid_t child);

// Processes can have different code at one address, so in a stream or a measurement each has a
// module of its own, with a path such as "[generated:4712:4711]".
struct generated_path {
    char text[64];
};

struct generated_path lineage_to_path(const struct lineage *lineage);
// False for the path of any other module. A bare GENERATED_MODULE has no processes.
bool lineage_from_path(const char *path, struct lineage *lineage);

struct perf_map_entry {
    uint64_t start, size;
    size_t order;
    char *name;
};

// Each file is read when first needed. All zeroes is an empty set.
struct perf_maps {
    struct map by_pid;
};

// NULL if the address has no name. Where code was replaced, the newest name holds.
const struct perf_map_entry *perf_maps_find(struct perf_maps *maps, const struct lineage *lineage,
                                            uint64_t address);
void perf_maps_free(struct perf_maps *maps);
