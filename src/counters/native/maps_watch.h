// Notices whether a process reads its own list of mappings, as programs that look for their stack
// do. Under the tracer that list is longer, so they do more work there.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct maps_watch {
    int events, folder; // -1 where the kernel refuses, and then nothing is seen
};

struct maps_watch maps_watch_open(pid_t process);
// Says whether the list was read.
bool maps_watch_close(struct maps_watch *watch);
