#pragma once

#include "driver/simulate.h"

// For a picture: the command without its folder, or the name of `trace`. The caller frees it.
char *subject_title(const struct subject *subject, const char *trace);
