// Which machines can share a front end, and what it may assume of them.
#pragma once

#include "sim/front/core.h"

// Whether they differ only below the front end; or with `filtered`, in L1D's geometry too.
bool layout_can_share(const struct machine *a, const struct machine *b, bool filtered);

// Sets the front end's machine and layout. Its `observed` must be set.
void layout_plan(struct front_end *front, const struct machine *machines, size_t count, bool why);
