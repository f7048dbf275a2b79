// From the sampled costs and the exact counts to the time of each site and thread.
#pragma once

#include "sim/counts/result.h"
#include "time_model/samples.h"

// Adds the metrics from METRIC_TIME on to the result's sites, threads and totals.
void extrapolate(const struct samples *samples, const struct costs *costs,
                 struct sim_result *result);
