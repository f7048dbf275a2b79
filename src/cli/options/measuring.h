// The options of the commands that measure and compare, for command_parse.
#pragma once

#include "cli/options/command.h"
#include "counters/plan.h"
#include "sim/machine/machine.h"

extern const struct argp measuring_argp; // -e, -r, -F, -c, -g, --call-graph: a struct measure_plan
extern const struct argp event_argp;     // -e alone: the same
extern const struct argp what_if_argp;   // --what-if: a bool

// These refuse a bad value. A count is at least 1, and a frequency may be "max".
uint64_t parse_count(const char *option, const char *text, uint64_t most);
uint64_t parse_frequency(const char *text);
enum call_graph_method parse_call_graph(const char *text);

// For lessons and sweeps. Says which of the events that -e named they will not be able to show.
void notice_unshown_events(const struct measure_plan *plan);
// Says if their native runs will not get the huge pages of the machine.
void notice_page_mismatch(const struct machine *machine);
// A paragraph on how their loads were timed, and on whose caches if `model` has others.
void print_timing_remark(FILE *out, const struct machine *model);

// Shows which native run is under way.
void progress_native(unsigned run);
// Confines this process to a hybrid CPU's performance cores, and says so unless `quiet`.
void keep_to_performance_cores(bool quiet);
