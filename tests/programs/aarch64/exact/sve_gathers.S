// build: gcc -nostdlib -static -Wl,-Tdata=0x480000 -march=armv8.2-a+sve
// expect: instructions=39 loads=18 stores=12
// derivation: I = 1 + 35 + 3 (start, lines, finish); L and S as marked
// With vectors of 32 bytes, one access for each active element.
#include "programs/aarch64/exact.inc"
        start
        // prctl(PR_SVE_SET_VL, 32)
        mov     x0, #50
        mov     x1, #32
        mov     x8, #167
        svc     #0
        cmp     x0, #32
        b.ne    cannot_run
        add     x1, x20, #1024
        ptrue   p0.d, vl2
        ptrue   p1.s, vl2
        pfalse  p2.b
        // z1 and z2 count -1, 2; z3 and z4 are the addresses 1024, 1034; z5 counts 1, 4.
        index   z1.d, #-1, #3
        index   z2.s, #-1, #3
        index   z3.d, x1, #10
        index   z4.s, w1, #10
        index   z5.s, #1, #3
        ld1d    {z0.d}, p0/z, [x1, z1.d, lsl #3]        // => L 1016+8 L 1040+8
        ld1b    {z0.d}, p0/z, [x1, z1.d]                // => L 1023+1 L 1026+1
        ld1sh   {z0.d}, p0/z, [x1, z1.d, sxtw #1]       // => L 1022+2 L 1028+2
        ld1w    {z0.s}, p1/z, [x1, z2.s, sxtw #2]       // => L 1020+4 L 1032+4
        ld1h    {z0.s}, p1/z, [x1, z5.s, uxtw]          // => L 1025+2 L 1028+2
        ld1w    {z0.d}, p0/z, [z3.d, #8]                // => L 1032+4 L 1042+4
        ld1sb   {z0.s}, p1/z, [z4.s, #31]               // => L 1055+1 L 1065+1
        ld1d    {z0.d}, p2/z, [x1, z1.d]
        setffr
        ldff1d  {z0.d}, p0/z, [x1, z1.d]                // => L 1023+8 L 1026+8
        st1d    {z0.d}, p0, [x1, z1.d, lsl #3]          // => S 1016+8 S 1040+8
        st1b    {z0.d}, p0, [x1, z1.d, sxtw]            // => S 1023+1 S 1026+1
        st1h    {z0.s}, p1, [x1, z2.s, sxtw #1]         // => S 1022+2 S 1028+2
        st1w    {z0.s}, p1, [x1, z5.s, uxtw]            // => S 1025+4 S 1028+4
        st1d    {z0.d}, p0, [z3.d, #16]                 // => S 1040+8 S 1050+8
        st1h    {z0.s}, p1, [z4.s, #2]                  // => S 1026+2 S 1036+2
        prfd    pldl1keep, p0, [x1, z1.d, lsl #3]
        prfw    pldl1keep, p1, [x1, z2.s, sxtw #2]
        prfb    pldl1keep, p0, [z3.d]
        // This one replaces its own offsets.
        ld1d    {z1.d}, p0/z, [x1, z1.d, lsl #3]        // => L 1016+8 L 1040+8
        finish
