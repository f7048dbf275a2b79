// Adds the samples of a `perf script` text up, by event, call stack and thread.
#pragma once

#include "base/map.h"
#include "counters/import/perf_script.h"
#include "counters/import/perf_script_line.h"

struct script_frame {
    struct script_place place;
    bool is_inlined;
};

// A sample whose lines are being read. Its names are indexes, as in a place.
struct script_sample {
    uint32_t event, command, process, thread;
    uint64_t period;
    bool has_access;
    struct sampled_access access; // without its place and instruction
    bool has_stack;
    VECTOR(struct script_frame) frames;
};

// Code, as --show-mmap-events says that it was mapped.
struct script_mapping {
    uint64_t start, length, offset;
};

// It starts as {script}.
struct script_samples {
    struct perf_script *script;
    struct map names, places, stacks, events, threads; // each holds an index plus one
    struct map mapping_index;                          // by thread or process, and module
    VECTOR(struct script_mapping) mappings;
    VECTOR(struct sampled_frame) stack;
    VECTOR(bool) lacks_periods; // by event
};

uint32_t script_samples_name(struct script_samples *samples, struct field text);
struct script_place script_samples_place(struct script_samples *samples,
                                         const struct script_location *location);
void script_samples_map(struct script_samples *samples, uint32_t process, struct field path,
                        struct script_mapping mapping);
bool script_samples_add(struct script_samples *samples, const struct script_sample *sample,
                        struct error *error);
void script_samples_end(struct script_samples *samples);
