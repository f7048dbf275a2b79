// The processes that a measured program leaves behind when it ends.
#pragma once

#include "base/vector.h"

#include <stdbool.h>
#include <sys/types.h>

struct descendants {
    VECTOR(pid_t) earlier; // children that were here before, and are not the program's
    int was_reaper;
};

// From now on, orphans become children of this process, so that they can be found.
void descendants_adopt(struct descendants *descendants);
// Whether any of them is running or waiting for a disk.
bool descendants_busy(const struct descendants *descendants);
// Kills and reaps them all.
void descendants_kill(const struct descendants *descendants);
void descendants_release(struct descendants *descendants);
