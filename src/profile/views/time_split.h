// An estimated time, split into what the core does meanwhile.
#pragma once

#include "profile/profile.h"

enum {
    TIME_PARTS = 6
};

struct time_part {
    enum metric metric; // METRIC_TIME stands for the core's own work
    const char *title;  // as in "waiting for l2"
};

// They add up to METRIC_TIME.
extern const struct time_part time_parts[TIME_PARTS];

// What the tables' columns mean, for a reader.
extern const char time_legend[];

// Not if the machine lacks the level.
bool time_part_exists(const struct profile *profile, const struct time_part *part);
uint64_t time_part_of(const struct counts *counts, const struct time_part *part);

// A table shows the metrics after METRIC_TIME as shares of a row's time, as in "dram" and "43%".
const char *time_share_title(enum metric metric);
struct numeral time_share(const struct counts *counts, enum metric metric);

// Sentences on the whole run's time, and on its branches. The caller frees them.
char *time_headline(const struct profile *profile);
char *branches_headline(const struct profile *profile);
