// Puts one event's lines of `perf stat` output together. CPUs, threads and intervals are added up,
// and runs are averaged.
#pragma once

#include "base/map.h"
#include "counters/import/perf_stat_line.h"
#include "counters/measurement/measurement.h"

// Where in the text a line stands.
struct perf_stat_position {
    unsigned report; // changes where the text shows that another `perf stat` starts
    bool in_report;  // between a heading and the time elapsed
};

// All zeroes is an empty one.
struct perf_stat_tally {
    VECTOR(double) runs;
    double standard_error, running_sum, lines;

    // The latest series of lines: those of one report, cut up in one way.
    size_t first_run;
    unsigned report;
    uint64_t aggregation;
    bool has_intervals;
    double timestamp;
    struct map places; // how many lines each has had in the series, or with -I in the interval

    char *cgroup;
};

// `value` is NAN if perf has none. The line's other parts say what it is a count of.
bool perf_stat_tally_add(struct perf_stat_tally *tally, const struct perf_stat_line *line,
                         double value, struct perf_stat_position position, struct error *error);
// `runs` is what the heading says of -r, or 0.
void perf_stat_tally_conclude(const struct perf_stat_tally *tally, unsigned runs,
                              struct measured_event *event);
void perf_stat_tally_free(struct perf_stat_tally *tally);
