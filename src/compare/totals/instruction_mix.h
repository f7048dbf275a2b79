// Where counting instructions, as Intel's load and store events do, differs from counting accesses.
#pragma once

#include "profile/profile.h"

// The loads or stores (`kind`) that instructions made beyond one each, as a gather does.
double instruction_mix_extra_accesses(const struct profile *profile, enum metric kind);

// The executions of software prefetches, and of accessless instructions that can no longer be read.
double instruction_mix_possible_prefetches(const struct profile *profile);
