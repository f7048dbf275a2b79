// The changes that name an object: padding and huge pages.
#pragma once

#include "tries/survey.h"
#include "tries/trial.h"

// Fills in a trial that has only its change.
bool object_trial_prepare(struct trial *trial, struct layout_survey *survey, struct error *error);
