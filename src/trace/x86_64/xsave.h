// The layout of the area in which this CPU saves its vector registers.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum xsave_component {
    XSAVE_YMM_HIGH = 2,
    XSAVE_OPMASK = 5,
    XSAVE_ZMM_HIGH = 6,
    XSAVE_ZMM_16_TO_31 = 7,
};

// How far an area reaches that holds those of the `wanted` components that are enabled.
uint32_t xsave_size(uint64_t wanted, bool compact);
// Where a component is in the standard form. 0 if it is not enabled.
uint32_t xsave_offset(enum xsave_component component);
