// Tells the simulator which function a site is in, from the symbols of its module.
#pragma once

#include "sim/sim.h"

// It opens a module when it is first asked about one of its sites.
struct function_finder *function_finder_new(void);
void function_finder_delete(struct function_finder *finder);
