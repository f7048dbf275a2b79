// Where perf_event_open and the kernel's files about it are found.
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

// Everything that tests replace to stand in for a PMU or for another kernel.
struct perf_seam {
    // Gives a descriptor, or -1 with errno set.
    int (*open)(struct perf_event_attr *attr, pid_t pid, int cpu, int group);
    const char *devices;  // /sys/bus/event_source/devices
    const char *settings; // /proc/sys/kernel
    const char *cpus;     // /sys/devices/system/cpu
};

extern struct perf_seam perf_seam;

// A number such as "perf_event_paranoid", or `otherwise` if this kernel lacks it.
long perf_setting(const char *name, long otherwise);
// The type of a PMU such as "cpu_core", or -1 if there is none.
long perf_device_type(const char *name);
