// Events by name: the kernel's generic ones, vendors' own, raw codes and breakpoints.
#pragma once

#include "counters/events/cpu.h"
#include "counters/kernel/perf.h"

struct event {
    char name[272]; // as it was written, with ":u" added where that was implied
    enum evidence evidence;
    struct perf_event_attr attr; // only what selects the event, its modes and its precision
};

struct events {
    VECTOR(struct event) list;
};

// An event counts user mode only, unless its name says otherwise or it happens only in the kernel.
bool event_parse(const char *text, const struct cpu *cpu, struct event *event, struct error *error);
// For a name that cachecheck itself has made.
struct event event_known(const char *text, const struct cpu *cpu);

// Makes a generic or raw event count on one PMU of a hybrid CPU.
void event_confine(struct perf_event_attr *attr, uint32_t pmu_type);

// Appends the events of a list such as "cycles,r81d0:u", each only once.
bool events_parse(struct events *events, const char *text, const struct cpu *cpu,
                  struct error *error);
// Appends the events of this CPU that have one of these meaning flags.
void events_add_flagged(struct events *events, const struct cpu *cpu, unsigned flags);

// Breakpoints count the executions of an instruction, or the instructions that touch a word.
struct event event_execution(uint64_t address);
struct event event_watch(uint64_t address, unsigned length);
