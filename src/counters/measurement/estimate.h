// Means and shares, with their 95% intervals.
#pragma once

#include "counters/measurement/measurement.h"

// Student's interval, cut off at 0. One value gives an interval of no width, and none gives NAN.
struct estimate estimate_mean(const double *values, size_t count);
// The same from a mean and its standard error, as `perf stat -r` prints them.
struct estimate estimate_from_error(double mean, double standard_error, size_t runs);

// Widens the interval of a count that was scaled up from a share of `seconds`, over all its runs.
struct estimate estimate_scaled(struct estimate count, double running_share, double seconds);

// The share of `samples` that `hits` are, with Clopper and Pearson's exact interval. It is widened
// (Bonferroni) so that `rows` such intervals all hold their truths 95% of the time.
struct estimate estimate_share(double hits, double samples, size_t rows);

// Works out the event's status and count from its readings. A reading that never ran is left out,
// and one that ran for part of its time is scaled up to the whole.
void estimate_event(struct measured_event *event);

static inline struct estimate estimate_times(struct estimate estimate, double factor) {
    return (struct estimate){estimate.value * factor, estimate.low * factor,
                             estimate.high * factor};
}
