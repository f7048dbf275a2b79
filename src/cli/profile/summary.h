// A profile as text.
#pragma once

#include "profile/views/view.h"
#include "trace/file/trace_file.h"

#include <stdio.h>

// How a text trace was read. Nothing for a native one.
void print_trace_format(FILE *out, enum trace_format format);
// The same for the trace that a profile came from, if any.
void print_profile_format(FILE *out, const struct profile *profile);

// What ran, and on which machine. `command` may be "".
void print_heading(FILE *out, const struct profile *profile, const char *command);
// The heading, and the instructions and accesses.
void print_opening(FILE *out, const struct profile *profile, const char *command);
// These two print nothing without --time. The legend goes before any tables by place.
void print_time_summary(FILE *out, const struct profile *profile);
void print_time_legend(FILE *out, const struct profile *profile);
// The estimated time, the findings, and a row for each cache and TLB.
void print_totals(FILE *out, const struct profile *profile);
// The part of those that is worked out: hits, miss rates, traffic and the average access time.
void print_miss_rates(FILE *out, const struct profile *profile);
// A row of `metric,value` for each of both. `source` is the profile, as deliver_csv passes it.
void write_totals_csv(FILE *out, const void *source);
// The heaviest rows, then one for all the others, then the total.
void print_view(FILE *out, const struct view *view, size_t row_limit);
// The functions and lines that take longest or miss most: what follows the totals after a run.
void print_hot_spots(FILE *out, const struct profile *profile);
// Functions by their counts with their callees'. It needs call stacks.
void print_inclusive(FILE *out, const struct profile *profile, unsigned quantity, size_t row_limit);
// Source and disassembly around the hottest `places` lines and instructions.
void print_annotation(FILE *out, const struct profile *profile, unsigned quantity, size_t places);
// The layouts of the `limit` structs that have the most of a quantity.
void print_layouts(FILE *out, const struct profile *profile, unsigned quantity, size_t limit);
// These two print nothing without --why.
void print_findings(FILE *out, const struct profile *profile);
void print_access_points(FILE *out, const struct profile *profile, enum view_key key,
                         size_t row_limit);
