// Finds the data object of an access that was measured in another run than the simulated one.
#pragma once

#include "profile/profile.h"

#define NO_OBJECT UINT32_MAX

// NULL if the profile has no spans: it was made without --why, with randomised addresses, or by an
// earlier release. The profile may gain sites afterwards.
struct data_layout *data_layout_new(const struct profile *profile);
// It takes NULL.
void data_layout_delete(struct data_layout *layout);

struct measured_access {
    uint32_t site;
    uint64_t address;
    // The run was not launched like the simulated one, so only the variables in the site's own
    // module can be found, and only if `instruction` says where that was loaded.
    bool other_addresses;
    uint64_t instruction; // the site's address in that run, or 0
};

// An index into the profile's `objects`, or NO_OBJECT unless the evidence leaves exactly one.
// `layout` may be NULL.
uint32_t data_layout_find(const struct data_layout *layout, struct measured_access access);
