// Counts a process that is already running.
#pragma once

#include "counters/events/event.h"

// Counts all its threads, and the threads and children that they start, until it ends, Ctrl-C
// arrives or `seconds` have passed (0 for no limit). It cannot be run again, so events that do not
// fit together are multiplexed and scaled. The caller frees the measurement always.
bool attach_and_count(pid_t process, const struct events *events, double seconds,
                      struct measurement *measurement, struct error *error);
