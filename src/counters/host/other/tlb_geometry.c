// Outside x86, no register describes the TLBs.
#include "counters/host/tlb_geometry.h"

void tlb_geometry_read(struct tlb_geometry tlbs[TLB_LEVELS]) {
    for (int level = 0; level < TLB_LEVELS; level++)
        tlbs[level] = (struct tlb_geometry){0};
}
