// build: gcc -nostdlib -static -Wl,-Tdata=0x480000 -march=armv8.2-a+sve
// expect: instructions=59 loads=18 stores=9
// derivation: I = 1 + 55 + 3 (start, lines, finish); L and S as marked
// With vectors of 32 bytes, one access from the first to the last active byte.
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
        ld1b    {z0.b}, p0/z, [x1]
        ptrue   p0.b
        ptrue   p1.s, vl3
        ptrue   p2.s, vl6
        // p3 has the words 3 to 5.
        bic     p3.b, p0/z, p2.b, p1.b
        pfalse  p4.b
        mov     x2, #5
        ld1b    {z0.b}, p0/z, [x1]                      // => L 1024+32
        ld1w    {z0.s}, p1/z, [x1, #1, mul vl]          // => L 1056+12
        ld1w    {z0.s}, p3/z, [x1, x2, lsl #2]          // => L 1056+12
        ld1b    {z0.s}, p3/z, [x1, #-2, mul vl]         // => L 1011+3
        ld1sh   {z0.d}, p0/z, [x1, #1, mul vl]          // => L 1032+8
        ld1sb   {z0.h}, p0/z, [x1, x2]                  // => L 1029+16
        ld1sw   {z0.d}, p0/z, [x1, x2, lsl #2]          // => L 1044+16
        ld1d    {z0.d}, p4/z, [x1]
        st1b    {z0.b}, p0, [x1, #-8, mul vl]           // => S 768+32
        st1h    {z0.s}, p3, [x1, x2, lsl #1]            // => S 1040+6
        st1d    {z0.d}, p0, [x1, x2, lsl #3]            // => S 1064+32
        st1w    {z0.d}, p0, [x1, #1, mul vl]            // => S 1040+16
        st1w    {z0.s}, p4, [x1]
        ldnt1h  {z0.h}, p0/z, [x1, #2, mul vl]          // => L 1088+32
        stnt1w  {z0.s}, p1, [x1, x2, lsl #2]            // => S 1044+12
        ld2w    {z0.s, z1.s}, p3/z, [x1, #2, mul vl]    // => L 1112+24
        ld3b    {z0.b-z2.b}, p0/z, [x1, x2]             // => L 1029+96
        st4d    {z0.d-z3.d}, p0, [x1, #-4, mul vl]      // => S 896+128
        st2h    {z0.h, z1.h}, p0, [x1, x2, lsl #1]      // => S 1034+64
        // Replicated, and whole registers.
        ld1rw   {z0.s}, p3/z, [x1, #8]                  // => L 1032+4
        ld1rsb  {z0.d}, p0/z, [x1, #63]                 // => L 1087+1
        ld1rd   {z0.d}, p4/z, [x1]
        ld1rqw  {z0.s}, p2/z, [x1, #-16]                // => L 1008+16
        ld1rqb  {z0.b}, p0/z, [x1, x2]                  // => L 1029+16
        ldr     z0, [x1, #-9, mul vl]                   // => L 736+32
        str     z0, [x1, #1, mul vl]                    // => S 1056+32
        ldr     p5, [x1, #3, mul vl]                    // => L 1036+4
        str     p5, [x1, #-1, mul vl]                   // => S 1020+4
        prfw    pldl1keep, p0, [x1, #1, mul vl]
        prfd    pldl1keep, p0, [x1, x2, lsl #3]
        // Loads that stop at a fault. munmap makes one follow the first 64K.
        mov     x0, #0x490000
        mov     x1, #0x10000
        mov     x8, #215
        svc     #0
        mov     x1, #0x490000
        sub     x1, x1, #10
        ptrue   p0.b
        setffr
        ldff1b  {z0.b}, p0/z, [x1, xzr]                 // => L 65526+10
        setffr
        ldnf1h  {z0.h}, p0/z, [x1]                      // => L 65526+10
        finish
