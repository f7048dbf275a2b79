// Names heap blocks by the user's lines on the chains of calls that led to them.
#pragma once

#include "profile/naming/builder.h"

// Gives the profile a site for each call of the model's chains. `objects` has the profile's index
// plus one for each whole object of the model that has a row, and is freed with the rest.
struct allocations *allocations_begin(const struct builder *builder, uint32_t *objects);
// Once the sites have their lines. Until then, where the profile's tables refer to an allocation,
// they hold the index of the model's object.
void allocations_finish(struct allocations *allocations);
