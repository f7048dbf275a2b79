// One line of `perf stat` output, as a table, with -x or with -j, cut into its parts.
#pragma once

#include <stdbool.h>

// A part that the line lacks is "".
struct perf_stat_line {
    char value[64], unit[32], event[256];
    char variation[32], running[32]; // percentages, without the sign
    bool is_interval;                // it starts with the timestamp of -I
    bool may_have_fraction;          // -j prints means of counts unrounded
};

// False if it does not have the shape of a counter's line. The text is changed.
bool perf_stat_line_split(char *text, struct perf_stat_line *line);
