// The changes that the findings of a run suggest.
#pragma once

#include "tries/change.h"
#include "tries/typed_uses.h"

// Adds a few, for the largest findings first.
void suggest_changes(struct changes *changes, struct typed_uses *uses);
