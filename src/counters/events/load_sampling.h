// The events that sample loads with their address, their latency and the level that served them:
// Intel's load latency and AMD's instruction-based sampling (IBS). Neither can simply be counted.
#pragma once

#include "counters/events/event.h"

enum load_mechanism {
    MECHANISM_NONE,
    MECHANISM_LATENCY,
    MECHANISM_IBS, // it samples every kind of operation
};

enum {
    IBS_PERIOD_STEP = 16
};

enum load_mechanism load_mechanism_of(const struct perf_event_attr *attr);
// This machine's event. If it has none, the event gets a name alone and the error says why.
bool load_sampling_event(struct event *event, struct error *error);

// Makes the attributes of a sampling event keep the driver's rules. They may come to include the
// kernel.
void load_sampling_adapt(enum load_mechanism mechanism, struct perf_event_attr *attr);
// Whether the event works only in a group, and if so that group's leader.
bool load_sampling_leader(const struct perf_event_attr *attr, struct perf_event_attr *leader);
// As perf_explain.
char *load_sampling_explain(const struct perf_event_attr *attr, int cause);
