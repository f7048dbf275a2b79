// build: gcc -nostdlib -static -Wl,-Tdata=0x480000
// expect: instructions=21 loads=0 stores=0
// derivation: I = 1 + 17 + 3 (start, lines, finish); L and S as marked
// Prefetches, calls and barriers make no access, and nor does cleaning a line.
#include "programs/aarch64/exact.inc"
        start
        prfm    pldl1keep, [x20, #64]
        prfm    pstl2strm, [x20, xzr]
        prfum   pldl1keep, [x20, #-1]
        prfm    plil1keep, buffer
        adrp    x0, buffer
        bl      1f
1:      adr     x30, 2f
        ret
2:      adr     x0, 3f
        blr     x0
3:      dmb     ish
        isb
        mrs     x0, ctr_el0
        mrs     x0, cntvct_el0
        dc      cvac, x20
        dc      cvau, x20
        ic      ivau, x20
        finish
