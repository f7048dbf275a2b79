// The events that each PMU describes in sysfs, which cover CPUs too recent for libpfm4.
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>

// Sets the type and configuration for terms such as "event=0xd0,umask=0x81" or
// "mem-loads,ldlat=30". If `pmu` is empty, they are the performance cores'.
bool sysfs_event_encode(const char *pmu, const char *terms, struct perf_event_attr *attr);

// Visits each event that the performance cores' PMU names. Its terms stand for a description.
void sysfs_events_each(void (*visit)(void *context, const char *name, const char *description),
                       void *context);
