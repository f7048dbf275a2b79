// The changes that name a type: another order of its fields, and splitting some off.
#pragma once

#include "tries/trial.h"
#include "tries/typed_uses.h"

// Fills in a trial that has only its change.
bool struct_trial_prepare(struct trial *trial, struct typed_uses *uses, struct error *error);
