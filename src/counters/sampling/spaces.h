// What is mapped where in each sampled process. All zeroes is an empty set of processes.
#pragma once

#include "base/map.h"
#include "counters/sampling/sampler.h"

struct spaces {
    struct map processes; // to ranges, whose values are indices into `mappings` plus one
    VECTOR(struct sampled_mapping) mappings;
    VECTOR(char *) paths;
};

// These two follow the calls of a sample_sink.
void spaces_map(struct spaces *spaces, pid_t process, const struct sampled_mapping *mapping);
void spaces_start(struct spaces *spaces, pid_t process, pid_t parent);
// The mapping as it was made, though later ones may have replaced parts of it. NULL if nothing is
// known to be there. Its path lasts as long as the spaces, and equal paths are the same pointer.
const struct sampled_mapping *spaces_find(const struct spaces *spaces, pid_t process,
                                          uint64_t address);
void spaces_free(struct spaces *spaces);

// Whether it has no file: plain memory, the heap or the stack.
bool sampled_mapping_is_anonymous(const struct sampled_mapping *mapping);
