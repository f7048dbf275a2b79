// What a textbook works out from the totals: hits, miss rates and the average memory access time.
#pragma once

#include "profile/profile.h"

struct miss_rates {
    uint64_t hits;
    // Its misses over its own accesses, and over those of the first levels; NAN if there are none.
    double local, global;
};

struct miss_rates cache_miss_rates(const struct profile *profile, enum cache_level level);

enum access_path {
    PATH_DATA,
    PATH_FETCH,
    PATH_TRANSLATION, // of data
    ACCESS_PATHS
};

extern const char *const access_time_titles[ACCESS_PATHS];

// Each level costs its latency, and for its local miss rate, what the next one costs. Nobody waits
// for a write-back or a store that is written through, so they are not among a level's accesses
// here.
struct access_time {
    double cycles;
    size_t count;
    struct access_step {
        const char *name; // of a level, or at the end "memory" or "walk"
        double latency, miss_rate;
    } steps[CACHE_LEVELS];
};

// False if the path has no latency, no level of its own, or no accesses.
bool access_time_of(const struct profile *profile, enum access_path path, struct access_time *time);
