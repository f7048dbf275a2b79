// The options of the commands that measure and compare, for command_parse.
#pragma once

#include "cli/command.h"
#include "counters/plan.h"

extern const struct argp measuring_argp; // -e, -r, -F, -c, -g, --call-graph: a struct measure_plan
extern const struct argp what_if_argp;   // --what-if: a bool

// These refuse a bad value. A count is at least 1, and a frequency may be "max".
uint64_t parse_count(const char *option, const char *text, uint64_t most);
uint64_t parse_frequency(const char *text);
enum call_graph parse_call_graph(const char *text);

// Shows which native run is under way.
void progress_native(unsigned run);
// Confines this process to a hybrid CPU's performance cores, and says so unless `quiet`.
void keep_to_performance_cores(bool quiet);
