// build: gcc -nostdlib -static -Wl,-Tdata=0x480000
// expect: instructions=8 loads=1 stores=0
// derivation: I = 1 + 4 + 3 (start, lines, finish); L and S as marked
// The kernel hides x7 from a tracer at the end of a system call, here getpid.
#include "programs/aarch64/exact.inc"
        start
        add     x7, x20, #40
        mov     x8, #172
        svc     #0
        ldr     x0, [x7]                                // => L 40+8
        finish
