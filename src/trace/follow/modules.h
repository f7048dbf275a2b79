// The files that code comes from, numbered as the stream announces them.
#pragma once

#include "base/proc_maps.h"
#include "symbols/perf_map.h"
#include "trace/follow/code_range.h"

struct modules *modules_new(void);
void modules_delete(struct modules *modules);
// Announces the module if it is new. Generated code has one for each lineage.
const struct module *modules_find(struct tracer *tracer, const struct mapping *mapping,
                                  const struct lineage *lineage);
