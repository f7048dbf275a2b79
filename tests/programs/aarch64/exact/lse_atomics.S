// build: gcc -nostdlib -static -Wl,-Tdata=0x480000 -march=armv8.1-a
// expect: instructions=26 loads=15 stores=15
// derivation: I = 1 + 4*1 + 18 + 3 (start, requirements, lines, finish); L and S as marked
// An atomic is a load and then a store, and so is a failing cas.
#include "programs/aarch64/exact.inc"
        start
        require id_aa64isar0_el1, 20, 2
        add     x1, x20, #64
        mov     x2, #1
        ldaddb  w2, w0, [x1]                            // => L 64+1 S 64+1
        ldclrah w2, w0, [x1]                            // => L 64+2 S 64+2
        ldeorl  w2, w0, [x1]                            // => L 64+4 S 64+4
        ldsetal x2, x0, [x1]                            // => L 64+8 S 64+8
        ldsmax  x2, x0, [x1]                            // => L 64+8 S 64+8
        ldsmin  w2, w0, [x1]                            // => L 64+4 S 64+4
        ldumax  x2, x0, [x1]                            // => L 64+8 S 64+8
        lduminb w2, w0, [x1]                            // => L 64+1 S 64+1
        stadd   x2, [x1]                                // => L 64+8 S 64+8
        swpal   x2, x0, [x1]                            // => L 64+8 S 64+8
        swpb    w2, w0, [x1]                            // => L 64+1 S 64+1
        cas     x2, x3, [x1]                            // => L 64+8 S 64+8
        mov     x2, #99
        casalh  w2, w3, [x1]                            // => L 64+2 S 64+2
        casp    w2, w3, w4, w5, [x1]                    // => L 64+8 S 64+8
        caspal  x2, x3, x4, x5, [x1]                    // => L 64+16 S 64+16
        finish
