// Names for generated code, from the file /tmp/perf-PID.map that a JIT compiler writes for perf.
// Each line is "START SIZE NAME", with the numbers in hex.
#pragma once

#include "base/vector.h"

#include <stdint.h>
#include <sys/types.h>

struct perf_map_entry {
    uint64_t start, size;
    size_t order;
    char *name;
};

// All zeroes is an empty one.
struct perf_map {
    VECTOR(struct perf_map_entry) entries;
};

// Adds the process's entries, if it has left any.
void perf_map_load(struct perf_map *map, pid_t pid);
// NULL if the address has no name. Where code was replaced, the newest name holds.
const struct perf_map_entry *perf_map_find(const struct perf_map *map, uint64_t address);
void perf_map_free(struct perf_map *map);
