// Replaces the line that was filled longest ago.
#include "sim/cache/policy.h"

const struct replacement policy_fifo = {.fill = rank_as_latest, .victim = lowest_ranked};
