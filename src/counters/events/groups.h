// Sorts events into groups that the hardware can count at once, each in a run of its own.
#pragma once

#include "counters/events/event.h"

struct group {
    VECTOR(const struct event *) events;
    size_t breakpoints;
};

struct groups {
    size_t most_breakpoints; // in one group, however many would fit
    VECTOR(struct group) list;
};

// Puts the event, which must outlive the groups, into the first one with room for it.
void groups_add(struct groups *groups, const struct event *event);
void groups_free(struct groups *groups);
