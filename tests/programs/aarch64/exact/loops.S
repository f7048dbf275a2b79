// build: gcc -nostdlib -static -Wl,-Tdata=0x480000
// expect: instructions=1408 loads=201 stores=200
// derivation: I = 1 + 1 + 100*(3 + 11) + 1 + 2 + 3; L = 100*2 + 1; S = 100*2
// Calls a function that adds 1 with an exclusive loop, which never needs a second try.
#include "programs/aarch64/exact.inc"
        start
        mov     x19, #100
1:      bl      add_one
        subs    x19, x19, #1
        b.ne    1b
        ldr     x0, [x20]
        check   x0, #100
        finish

add_one:
        stp     x29, x30, [sp, #-16]!
        sevl
        wfe
1:      ldaxr   x0, [x20]
        tbnz    x0, #63, failed
        add     x0, x0, #1
        stlxr   w1, x0, [x20]
        cbnz    w1, 1b
        nop
        ldp     x29, x30, [sp], #16
        ret
