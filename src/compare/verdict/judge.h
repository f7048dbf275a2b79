// Verdicts, from numbers alone.
#pragma once

#include "compare/verdict/comparison.h"

// Agrees if the whole interval lies within the tolerance of the simulated number, diverges if it
// lies wholly outside, and is inconclusive otherwise.
enum verdict judge(double simulated, struct estimate measured, double tolerance);
// The same for a row's measurement and tolerance.
enum verdict judge_against(const struct comparison_row *row, double simulated);

// Judges a row's numbers. If they are too noisy, its reason says how many runs or samples (`unit`)
// would settle it, given that `have` were taken.
void judge_row(struct comparison_row *row, double have, const char *unit);

// Makes a row that has a verdict on its numbers inconclusive, for this reason.
void judge_withhold(struct comparison_row *row, const char *reason);
// The same, but only if it diverges.
void judge_doubt(struct comparison_row *row, const char *reason);
