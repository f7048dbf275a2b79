// What the real machine reported about a program. Nothing in here is simulated or substituted.
#pragma once

#include "base/launch.h"
#include "base/vector.h"
#include "counters/measurement/data_source.h"
#include "counters/measurement/timed_loads.h"

#include <stdint.h>

enum evidence {
    EVIDENCE_PMU,
    EVIDENCE_BREAKPOINT,
    EVIDENCE_SOFTWARE,
    EVIDENCE_TIMING,
    EVIDENCE_IMPORTED,
    EVIDENCE_COUNT,
};

enum count_status {
    STATUS_COUNTED,
    STATUS_SCALED, // it ran for part of the time, and the value is extrapolated from that
    STATUS_NOT_COUNTED,
    STATUS_NOT_SUPPORTED,
    STATUS_COUNT,
};

// One run's reading, as the kernel gave it. Times are in nanoseconds.
struct reading {
    uint64_t raw, enabled, running;
};

// A mean and its 95% interval. All are NAN if nothing was measured.
struct estimate {
    double value, low, high;
};

struct measured_event {
    char *name;
    enum evidence evidence;
    enum count_status status;
    struct estimate count; // clocks count nanoseconds
    double running_share;  // of the time that it was enabled
    unsigned runs;         // behind the estimate; imported events have no readings
    VECTOR(struct reading) readings;
    char *reason; // why it has no value and what to do about it, or NULL
};

// A place in the code: an offset in the file of one of the measurement's modules.
struct sampled_frame {
    uint32_t module;
    uint64_t offset;
};

struct sampled_stack {
    uint64_t samples;
    uint64_t events; // that these samples stand for
    uint32_t depth;
    struct sampled_frame *frames; // the sampled instruction, then its callers under -g
};

// A sample that has a data address or a source. It is counted in a stack too.
struct sampled_access {
    struct sampled_frame place; // the first frame of that stack
    uint64_t instruction;       // its address at run time, or 0 if that is not known
    uint64_t address;           // or 0
    uint32_t latency;           // in cycles, or 0
    enum data_source source;
};

struct sampled_event {
    char *name;
    enum evidence evidence;
    uint64_t frequency, period; // as requested; one of them is 0
    unsigned precision;         // perf's precise_ip: at 2 and above, samples have no skid
    uint64_t samples, lost, throttled;
    uint64_t events;      // in all; within a region, estimated from the samples
    double achieved_rate; // samples for each second of user time, over the whole run
    VECTOR(struct sampled_stack) stacks;
    VECTOR(struct sampled_access) accesses;
    bool fixed_addresses; // the run was launched like a simulated one, without randomisation
};

// All zeroes is an empty one.
struct measurement {
    char *cpu;    // a name from cpu_list, or NULL if nothing says
    char *region; // the function that counting was confined to, or NULL
    uint64_t region_entries;
    double region_seconds;
    bool region_left_unseen; // by a jump or an exception, so that too much was counted
    bool attached;           // to a running process, so that only part of its run was counted
    unsigned runs;           // how often the program was executed
    struct ending ending;    // of the first run
    bool endings_differ;
    bool interrupted;
    bool read_own_maps;      // /proc/self/maps; known only if it was watched for, and not saved
    char *page_mismatch;     // how its huge pages differed from the simulation's, or NULL
    bool guest_huge_pages;   // the simulation had some, and it ran in a virtual machine
    struct estimate seconds; // from exec to exit, or inside the region
    VECTOR(struct measured_event) events;
    VECTOR(struct sampled_event) sampled;
    struct timed_loads timed;
    VECTOR(char *) modules; // paths, "[vdso]", "[generated:PID...]" or "[kernel]"
};

// The names that reports and result files use.
const char *evidence_name(enum evidence evidence);
const char *count_status_name(enum count_status status);

// Appends an event that has no value yet.
struct measured_event *measurement_add(struct measurement *measurement, const char *name,
                                       enum evidence evidence);
// Records why an event could not be sampled, as an event of its own that is not supported.
void measurement_refuse_samples(struct measurement *measurement, const char *event,
                                enum evidence evidence, const char *reason);
// The event with exactly this name, or NULL.
const struct measured_event *measurement_find(const struct measurement *measurement,
                                              const char *name);
// The index of a path in `modules`, which is added if it is new.
uint32_t measurement_module(struct measurement *measurement, const char *path);
void measurement_free(struct measurement *measurement);
void sampled_event_free(struct sampled_event *event);

static inline bool measured_event_has_value(const struct measured_event *event) {
    return event->status == STATUS_COUNTED || event->status == STATUS_SCALED;
}
