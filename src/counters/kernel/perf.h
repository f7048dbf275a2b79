// The kernel's side of counting: perf_event_open, its settings, and what its refusals mean.
#pragma once

#include "counters/measurement/measurement.h"

#include <linux/perf_event.h>
#include <sys/resource.h>

// Everything that tests replace to stand in for a PMU or for another kernel.
struct perf_seam {
    // Gives a descriptor, or -1 with errno set.
    int (*open)(struct perf_event_attr *attr, pid_t pid, int cpu, int group);
    const char *devices;  // /sys/bus/event_source/devices
    const char *settings; // /proc/sys/kernel
    const char *cpus;     // /sys/devices/system/cpu
};

extern struct perf_seam perf_seam;

enum {
    PERF_READ_TIMES = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING
};

// Gives a descriptor, or -1 with errno set.
int perf_open(struct perf_event_attr attr, pid_t pid, int cpu, int group);
// Adds the reading of a counter that was opened with PERF_READ_TIMES.
bool perf_add_reading(int descriptor, struct reading *sum);

// A number such as "perf_event_paranoid", or `otherwise` if this kernel lacks it.
long perf_setting(const char *name, long otherwise);
// The type of a PMU such as "cpu_core", or -1 if there is none.
long perf_device_type(const char *name);

// The highest precise_ip that the core PMU has for this event. Drivers accept more than that.
unsigned perf_most_precision(const struct perf_event_attr *attr);

// Whether this process may count anything at all. If not, the error says what to do.
bool perf_check_allowed(struct error *error);
bool perf_has_pmu(void);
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
