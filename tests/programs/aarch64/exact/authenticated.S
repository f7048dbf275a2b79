// build: gcc -nostdlib -static -Wl,-Tdata=0x480000 -march=armv8.3-a
// expect: instructions=18 loads=3 stores=0
// derivation: I = 1 + 14 + 3 (start, lines, finish); L and S as marked
// A pointer's signature is no part of its address.
#include "programs/aarch64/exact.inc"
        start
        // The kernel has keys to reset only if the CPU can authenticate.
        mov     x0, #54
        mov     x1, #0
        mov     x2, #0
        mov     x3, #0
        mov     x4, #0
        mov     x8, #167
        svc     #0
        cbnz    x0, cannot_run
        add     x1, x20, #4096
        pacdza  x1
        ldraa   x0, [x1, #-4096]                        // => L 0+8
        ldraa   x0, [x1, #16]!                          // => L 4112+8
        pacdzb  x1
        ldrab   x0, [x1]                                // => L 4112+8
        finish
