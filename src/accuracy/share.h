// What every study of sampling finds: shares beside their truths, and how the error falls as the
// samples grow.
#pragma once

#include "counters/measurement/measurement.h"

// Shares are from 0 to 1. Without samples, the sampled one is NAN.
struct known_share {
    const char *name;
    double truth;
    struct estimate sampled;
};

// The root mean square of sampled minus true share, over some functions and many trials.
struct error_point {
    double samples, error;
};

// The interval is widened so that `intervals` of them all hold their truths 95% of the time.
struct known_share known_share(const char *name, double truth, double hits, double samples,
                               size_t intervals);
bool known_share_is_covered(const struct known_share *share);
// NAN if there were no samples.
double known_shares_largest_error(const struct known_share *shares, size_t count);
// The error of an error_point from one sample. From n independent ones, it is this over root n.
double known_shares_spread(const struct known_share *shares, size_t count);
