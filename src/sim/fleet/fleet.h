// Plain machines that differ only in the geometry of L1D, L2 and L3, simulated as one.
//
// The simulation runs a *front* machine, with the fleet's L1I and TLBs. Its L1D is a *filter*,
// whose sets divide those of every member and have no more ways. Under LRU, every member then holds
// what the filter holds, and lines leave a set of the filter in the order of their last use. So the
// members need not hear of its hits: a line is *pinned* while it is in the filter, and gets its age
// as it leaves.
//
// The members' L1Ds and L2s share a record of each line, and each member has its own L3.
#pragma once

#include "sim/model/level.h"

struct machine fleet_front(const struct machine *machines, size_t count);
// For a simulation of that front, before its first thread.
void fleet_start(struct sim *sim, const struct machine *machines, size_t count);
// Once the result has the front's totals.
void fleet_finish(struct sim *sim);

void fleet_process_start(const struct sim *sim, struct process *process);
void fleet_process_end(const struct sim *sim, struct process *process);
void fleet_core_start(struct core *core);
void fleet_core_end(struct core *core);

// In place of the front's lower levels. The members are divided into squads, which can work side by
// side.
size_t fleet_squad_count(const struct sim *sim);
void fleet_pass_lines(const struct core *core, size_t squad_index, struct queue queue);

// As in level.h, for every member. Cleaning includes the write-backs.
void fleet_remove(struct core *core, enum cache_level level, uint64_t line);
void fleet_clean(struct core *core, enum cache_level level, uint64_t line, bool dirty_in_front);
void fleet_lines(const struct core *core, enum cache_level level, struct line_list *list);
