// What the small caches and TLBs of a core hold, for a lookup_observer.
#pragma once

#include "sim/front/core.h"

// Does nothing outside the region, or if no observer wants them.
void contents_report(struct core *core);
