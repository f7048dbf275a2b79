// build: gcc -nostdlib -static -Wl,-Tdata=0x480000
// expect: instructions=70 loads=12 stores=12
// derivation: I = 1 + 32 + 2*17 + 3 (start, lines, checks, finish); L and S as marked
// Exclusives of each size succeed when stepped, store the right bytes, and fail when they must.
#include "programs/aarch64/exact.inc"
        start
        mov     x2, #0x11
        mov     x3, #0x22
        stp     x2, x3, [x20]                           // => S 0+16
        ldxrb   w0, [x20]                               // => L 0+1
        stxrb   w5, w3, [x20]                           // => S 0+1
        check   w5, #0
        ldaxrh  w0, [x20]                               // => L 0+2
        check   w0, #0x22
        stlxrh  w5, wzr, [x20]                          // => S 0+2
        check   w5, #0
        ldxr    w0, [x20]                               // => L 0+4
        check   w0, #0
        stlxr   w5, w2, [x20]                           // => S 0+4
        check   w5, #0
        // The flags and the other registers survive the store.
        mov     x6, #66
        ldaxr   x0, [x20]                               // => L 0+8
        add     x0, x0, #1
        cmp     x0, #0
        stxr    w5, x0, [x20]                           // => S 0+8
        b.eq    failed
        check   w5, #0
        check   x6, #66
        ldxp    x0, x1, [x20]                           // => L 0+16
        check   x0, #0x12
        stxp    w5, x1, x0, [x20]                       // => S 0+16
        check   w5, #0
        ldaxp   xzr, x1, [x20]                          // => L 0+16
        check   x1, #0x12
        stlxp   w5, x2, x3, [x20]                       // => S 0+16
        check   w5, #0
        mov     sp, x20
        ldxp    w0, w1, [sp]                            // => L 0+8
        stxp    w5, w1, w0, [sp]                        // => S 0+8
        check   w5, #0
        ldp     w0, w1, [x20, #4]                       // => L 4+8
        check   w0, #0x11
        check   w1, #0x22
        // A store that fails counts all the same.
        stxr    w5, x2, [x20]                           // => S 0+8
        check   w5, #1
        ldxr    x0, [x20]                               // => L 0+8
        clrex
        stxr    w5, x2, [x20]                           // => S 0+8
        check   w5, #1
        ldr     w0, [x20]                               // => L 0+4
        check   w0, #0
        // Ordered, but not exclusive.
        ldarb   w0, [x20]                               // => L 0+1
        ldar    x0, [x20]                               // => L 0+8
        stlrh   w0, [x20]                               // => S 0+2
        stlr    w0, [x20]                               // => S 0+4
        finish
