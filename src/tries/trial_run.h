// One pass of a subject through a simulator for each trial, and one for the program as it is.
#pragma once

#include "driver/simulate.h"
#include "tries/predictions.h"
#include "tries/trial.h"

// Adds a prediction for each trial, in their order, unless the run fails or does not end as the
// `first` did.
bool trials_run(const struct trial *trials, size_t count, const struct simulation_request *request,
                const struct trace_outcome *first, struct predictions *predictions,
                struct error *error);
