// build: gcc -nostdlib -static -Wl,-Tdata=0x480000
// expect: instructions=21 loads=9 stores=6
// derivation: I = 1 + 17 + 3 (start, lines, finish); L and S as marked
// A pair is one access.
#include "programs/aarch64/exact.inc"
        start
        add     x1, x20, #1024
        ldp     x2, x3, [x1]                            // => L 1024+16
        stp     x2, x3, [x1, #504]                      // => S 1528+16
        ldp     w2, w3, [x1, #-256]                     // => L 768+8
        stp     wzr, wzr, [x1, #4]                      // => S 1028+8
        ldpsw   x2, x3, [x1, #8]                        // => L 1032+8
        ldnp    x2, x3, [x1, #16]                       // => L 1040+16
        stnp    q0, q1, [x1, #32]                       // => S 1056+32
        ldp     s0, s1, [x1, #-4]                       // => L 1020+8
        stp     d0, d1, [x1, #24]                       // => S 1048+16
        ldp     q0, q1, [x1, #-1024]                    // => L 0+32
        stp     x2, x3, [x1, #-32]!                     // => S 992+16
        ldp     q0, q1, [x1], #64                       // => L 992+32
        ldpsw   x2, x3, [x1, #-32]!                     // => L 1024+8
        mov     sp, x1
        stp     x29, x30, [sp, #-48]!                   // => S 976+16
        ldp     x29, x30, [sp], #48                     // => L 976+16
        finish
