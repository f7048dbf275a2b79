// A loop whose iterations run side by side.
#pragma once

#include <stddef.h>

// Calls `body` once for each index below `count`, on a few of the CPUs, and returns after the last.
void parallel_for(size_t count, void (*body)(void *context, size_t index), void *context);
