// Replaces the line that was used longest ago.
#include "sim/cache/policy.h"

const struct replacement policy_lru = {rank_as_latest, rank_as_latest, lowest_ranked};
