// build: gcc -nostdlib -static -Wl,-Tdata=0x480000
// expect: instructions=8 loads=0 stores=2
// derivation: I = 1 + 4 + 3 (start, lines, finish); L and S as marked
// dc zva is one store of its whole block, and dc civac a flush.
#include "programs/aarch64/exact.inc"
        start
        add     x1, x20, #2100
        dc      zva, x1                                 // => Z 2100
        dc      zva, x20                                // => Z 0
        dc      civac, x1                               // => F 2100+1
        finish
