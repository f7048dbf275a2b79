// Gives the accesses and misses of a profile to the fields of structs.
#pragma once

#include "profile/profile.h"

// Fills the tables of types, members and fields from the uses, and names the shared offsets.
void fields_add(struct profile *profile, const struct naming *naming);
