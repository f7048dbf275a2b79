// A profile in the formats that other programs read. docs/formats.md describes them.
#pragma once

#include "profile/view.h"

#include <stdio.h>

void export_csv(FILE *out, const struct view *view, size_t row_limit);
