// One line of `perf stat` output, as a table, with -x or with -j, cut into its parts.
#pragma once

#include <stdbool.h>

enum perf_stat_form {
    PERF_STAT_TABLE,
    PERF_STAT_FIELDS,
    PERF_STAT_JSON,
};

// A part that the line lacks is "".
struct perf_stat_line {
    enum perf_stat_form form;
    char value[64], unit[32], event[256], cgroup[256];
    char variation[32], running[32]; // percentages, without the sign
    // What -A, --per-core, --per-thread and their like counted apart: "CPU3", "S0-D0-C1", "sum-412"
    char place[96];
    bool is_thread;
    bool is_interval; // it starts with the timestamp of -I
    double timestamp;
    // In a table: several blanks stand before the event, and only what perf adds stands after it.
    bool is_aligned, ends_as_perf_does;
};

// False if it does not have the shape of a counter's line. The text is changed.
bool perf_stat_line_split(char *text, struct perf_stat_line *line);
