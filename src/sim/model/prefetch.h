// Prefetchers. One is alerted by each demand miss at its level, and by the first demand for a line
// that it fetched. It never leaves the 4K page of the line that alerted it.
#pragma once

#include "sim/model/hierarchy.h"

// NULL if the level has none.
struct prefetcher *prefetcher_new(const struct machine *machine, enum cache_level level);
void prefetcher_delete(struct prefetcher *prefetcher);

void prefetcher_alert(struct prefetcher *prefetcher, uint64_t line);
// Acts on the alerts so far.
void prefetcher_run(struct prefetcher *prefetcher, struct lookup *lookup);
