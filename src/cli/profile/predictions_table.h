// Tried fixes, as text.
#pragma once

#include "tries/predictions.h"

#include <stdio.h>

// Nothing without --try.
void print_predictions(FILE *out, const struct profile *profile,
                       const struct predictions *predictions);
