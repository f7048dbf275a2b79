// The TLBs for 4K pages, as the processor describes them.
#pragma once

#include "sim/machine/machine.h"

struct tlb_geometry {
    uint32_t entries; // 0 if the processor does not say
    uint32_t ways;
    bool ways_assumed;
};

void tlb_geometry_read(struct tlb_geometry tlbs[TLB_LEVELS]);
