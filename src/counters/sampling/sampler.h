// Samples one event in a program, its threads and its children, and delivers the samples and the
// changes of their address spaces in the order in which they happened.
#pragma once

#include "counters/events/event.h"

#include <poll.h>

enum call_graph_method {
    CALL_GRAPH_NONE,
    CALL_GRAPH_FP,
    CALL_GRAPH_DWARF,
};

struct sampling {
    struct event event;         // its precision is the most that is tried
    uint64_t frequency, period; // one of them is 0
    enum call_graph_method call_graph;
    bool data_addresses; // also report the address accessed, and mappings of data
    bool keeps_accesses; // in the measurement: each sample's data address and source
};

struct sample {
    pid_t process, thread;
    uint64_t address, data_address;
    uint64_t events; // that it stands for
    bool in_kernel;
    enum data_source source; // these two are of an event from load_sampling.h
    uint32_t latency;
    size_t caller_count; // CALL_GRAPH_FP: return addresses, innermost first
    const uint64_t *callers;
    const uint64_t *registers; // CALL_GRAPH_DWARF: those of unwind_register_mask, or NULL
    size_t stack_size;
    const char *stack;
};

struct sampled_mapping {
    uint64_t start, length, offset;
    const char *path; // as the kernel names it: "//anon", "[heap]", "[vdso]" or a file
    bool shared;
};

// A consumer embeds this as its first member.
struct sample_sink {
    void (*sample)(struct sample_sink *sink, const struct sample *sample);
    void (*map)(struct sample_sink *sink, pid_t process, const struct sampled_mapping *mapping);
    // The process has the mappings of `parent`, or none if that is 0, as after an exec.
    void (*start)(struct sample_sink *sink, pid_t process, pid_t parent);
};

struct sampler_totals {
    uint64_t events; // all that were counted; under a filter, those that its samples stand for
    uint64_t filtered_out, lost, throttled; // samples, and times
    unsigned precision;
    bool randomised; // the program's addresses; its launcher sets this
};

struct sampler;

// Starts at the process's next exec. A frequency above the kernel's limit is lowered to it. An
// event from load_sampling.h delivers only loads.
struct sampler *sampler_open(const struct sampling *sampling, pid_t process,
                             struct sample_sink *sink, struct error *error);
// Whether sampler_open would succeed, without running anything.
bool sampler_check(const struct sampling *sampling, struct error *error);
// From now on, only samples in threads for which `wanted` is true are delivered.
void sampler_filter(struct sampler *sampler, bool (*wanted)(void *context, pid_t thread),
                    void *context);
// These become readable when a ring is filling up.
struct pollfd *sampler_descriptors(struct sampler *sampler, size_t *count);
// Empties the rings. Unless `everything` is set, it holds back the newest records, since older ones
// may still be on their way from another CPU.
void sampler_drain(struct sampler *sampler, bool everything);
struct sampler_totals sampler_close(struct sampler *sampler);
