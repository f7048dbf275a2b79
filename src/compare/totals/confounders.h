// What else than a wrong model can open a gap between a counter and the simulation.
#pragma once

#include "compare/totals/sides.h"
#include "compare/verdict/comparison.h"

// Withdraws a verdict on a total that the event cannot support, and says why.
void confounders_review_total(const struct sides *sides, const struct meaning *meaning,
                              struct comparison_row *row);

// For a total or a sampled place that no effect explains: whether its TLB may simply reach further.
void confounders_review_tlb(const struct meaning *meaning, struct comparison_row *row);
// Whether the stops at a region's edges come so often that they disturb what it does.
bool confounders_region_is_brief(const struct measurement *measurement);
