// How the runs of one measurement are launched.
#pragma once

#include "base/launch.h"
#include "base/replay.h"

struct measure_options {
    struct launch launch; // its descriptors are replaced by the replay's
    struct replay *replay;
    const char *region;
    bool all_are_repeats; // the user has seen a run already, which ended like this:
    struct ending ending;
    bool watches_maps;              // for the measurement's read_own_maps
    void (*progress)(unsigned run); // before each run, if not NULL
};
