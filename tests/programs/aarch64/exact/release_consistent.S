// build: gcc -nostdlib -static -Wl,-Tdata=0x480000 -march=armv8.4-a
// expect: instructions=16 loads=5 stores=2
// derivation: I = 1 + 4*1 + 8 + 3 (start, requirements, lines, finish); L and S as marked
// The ordered loads and stores of Armv8.1 to 8.4.
#include "programs/aarch64/exact.inc"
        start
        require id_aa64isar1_el1, 20, 2
        add     x1, x20, #64
        ldlar   x0, [x1]                                // => L 64+8
        stllrb  w0, [x1]                                // => S 64+1
        ldapr   w0, [x1]                                // => L 64+4
        ldaprh  w0, [x1]                                // => L 64+2
        ldapur  x0, [x1, #-8]                           // => L 56+8
        ldapursh x0, [x1, #2]                           // => L 66+2
        stlur   w0, [x1, #252]                          // => S 316+4
        finish
