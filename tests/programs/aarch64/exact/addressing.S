// build: gcc -nostdlib -static -Wl,-Tdata=0x480000
// expect: instructions=61 loads=35 stores=15
// derivation: I = 1 + 57 + 3 (start, lines, finish); L and S as marked
// Single registers of each size, in each addressing mode.
#include "programs/aarch64/exact.inc"
        start
        add     x1, x20, #1024
        ldrb    w0, [x1, #4095]                         // => L 5119+1
        ldrsb   x0, [x1, #3]                            // => L 1027+1
        ldrsb   w0, [x1]                                // => L 1024+1
        ldrh    w0, [x1, #6]                            // => L 1030+2
        ldrsh   x0, [x1, #10]                           // => L 1034+2
        ldr     w0, [x1, #12]                           // => L 1036+4
        ldrsw   x0, [x1, #16]                           // => L 1040+4
        ldr     x0, [x1, #4096]                         // => L 5120+8
        ldr     xzr, [x1]                               // => L 1024+8
        strb    wzr, [x1, #1]                           // => S 1025+1
        strh    w0, [x1, #2]                            // => S 1026+2
        str     w0, [x1, #4]                            // => S 1028+4
        str     x0, [x1, #8]                            // => S 1032+8
        // Unscaled, one of them across a line, and unprivileged.
        ldur    x0, [x1, #-3]                           // => L 1021+8
        sturh   w0, [x1, #255]                          // => S 1279+2
        ldursw  x0, [x1, #-256]                         // => L 768+4
        ldtr    x0, [x1, #5]                            // => L 1029+8
        sttrb   w0, [x1, #-1]                           // => S 1023+1
        // Indexed before and after.
        ldr     x0, [x1, #16]!                          // => L 1040+8
        str     w0, [x1], #-32                          // => S 1040+4
        ldrsh   w0, [x1], #8                            // => L 1008+2
        strb    w0, [x1, #8]!                           // => S 1024+1
        // A register as the offset. w3 is -2, and x4 is 3 with its upper half set.
        mov     x2, #5
        mov     w3, #-2
        mov     x4, #3
        movk    x4, #0xffff, lsl #32
        ldr     x0, [x1, x2]                            // => L 1029+8
        ldr     x0, [x1, x2, lsl #3]                    // => L 1064+8
        strh    w0, [x1, x2, lsl #1]                    // => S 1034+2
        ldr     w0, [x1, w3, sxtw]                      // => L 1022+4
        str     w0, [x1, w3, sxtw #2]                   // => S 1016+4
        ldrb    w0, [x1, w4, uxtw]                      // => L 1027+1
        ldr     x0, [x1, w4, uxtw #3]                   // => L 1048+8
        ldr     x0, [x1, x2, sxtx #3]                   // => L 1064+8
        ldr     x0, [x1, xzr]                           // => L 1024+8
        // Vector registers.
        ldr     b0, [x1, #1]                            // => L 1025+1
        str     h0, [x1, #2]                            // => S 1026+2
        ldr     s0, [x1, #4]                            // => L 1028+4
        str     d0, [x1, #8]                            // => S 1032+8
        ldr     q0, [x1, #32]                           // => L 1056+16
        str     q0, [x1, x2, lsl #4]                    // => S 1104+16
        ldur    q0, [x1, #-1]                           // => L 1023+16
        str     q0, [x1], #16                           // => S 1024+16
        ldr     d0, [x1, #-16]!                         // => L 1024+8
        // Relative to the instruction.
        ldr     w0, buffer + 4                          // => L 4+4
        ldr     x0, buffer + 8                          // => L 8+8
        ldrsw   x0, buffer + 16                         // => L 16+4
        ldr     s0, buffer + 20                         // => L 20+4
        ldr     d0, buffer + 24                         // => L 24+8
        ldr     q0, buffer + 32                         // => L 32+16
        // The stack, a tagged pointer, and a load that replaces its base.
        mov     sp, x1
        str     x0, [sp, #-16]!                         // => S 1008+8
        ldr     x0, [sp], #16                           // => L 1008+8
        orr     x5, x1, #0x3c00000000000000
        ldr     x0, [x5, #8]                            // => L 1032+8
        ldr     x1, [x1]                                // => L 1024+8
        finish
