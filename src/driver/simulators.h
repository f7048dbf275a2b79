// The simulations of several machines in one pass over a stream. They share what work they can.
#pragma once

#include "sim/sim.h"

// Each machine must be valid. The options concern the first, or with `totals_only` all of them.
struct simulators *simulators_new(const struct machine *machines, size_t count,
                                  const struct sim_options *options);
// NULL is fine. It frees the results too.
void simulators_delete(struct simulators *simulators);

struct stream_sink *simulators_sink(struct simulators *simulators);
// As sim_instructions.
uint64_t simulators_instructions(struct simulators *simulators);

// Ends the run.
void simulators_finish(struct simulators *simulators);
// Afterwards. All but the first machine's may lack what the options asked for.
struct sim_result *simulators_result(const struct simulators *simulators, size_t machine);
