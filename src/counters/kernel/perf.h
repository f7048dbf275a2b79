// The kernel's side of counting: perf_event_open, its settings, and what its refusals mean.
#pragma once

#include "counters/kernel/perf_seam.h"
#include "counters/measurement/measurement.h"

#include <sys/resource.h>

enum {
    PERF_READ_TIMES = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING
};

// Gives a descriptor, or -1 with errno set.
int perf_open(struct perf_event_attr attr, pid_t pid, int cpu, int group);
// Adds the reading of a counter that was opened with PERF_READ_TIMES.
bool perf_add_reading(int descriptor, struct reading *sum);

// The highest precise_ip that the core PMU has for this event. Drivers accept more than that.
unsigned perf_most_precision(const struct perf_event_attr *attr);

// Whether this process may count anything at all. If not, the error says what to do.
bool perf_check_allowed(struct error *error);
bool perf_has_pmu(void);
// Only the generic events can tell, since drivers open any raw code.
bool perf_has_miss_events(void);
// Why the kernel refused an event with this errno, and what to do. The caller frees it.
char *perf_explain(const struct perf_event_attr *attr, int cause);

// Whether the paranoia level shuts out even a process that has CAP_PERFMON.
bool perf_needs_root(void);
// What lets a container measure on this kernel.
const char *perf_container_remedy(void);

// The reason given for every hardware event on a machine without a PMU.
extern const char perf_no_pmu[];

// On a hybrid CPU, keeps this thread and its children on the performance cores, which are the
// ones that the model and the event meanings describe. False on any other CPU.
bool perf_keep_to_performance_cores(void);

// A counter takes a descriptor in each thread, and a sampler one on each CPU. This raises the soft
// limit to the hard one, and gives the former limits.
struct rlimit perf_allow_many_descriptors(void);
