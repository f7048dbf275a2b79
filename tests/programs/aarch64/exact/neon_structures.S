// build: gcc -nostdlib -static -Wl,-Tdata=0x480000
// expect: instructions=29 loads=14 stores=9
// derivation: I = 1 + 25 + 3 (start, lines, finish); L and S as marked
// A structure is one access, however many registers it fills.
#include "programs/aarch64/exact.inc"
        start
        mov     x1, x20
        mov     x2, #100
        ld1     {v0.8b}, [x1]                           // => L 0+8
        st1     {v0.2d}, [x1], #16                      // => S 0+16
        ld1     {v0.4s, v1.4s}, [x1], x2                // => L 16+32
        st1     {v0.4h-v2.4h}, [x1]                     // => S 116+24
        ld1     {v0.16b-v3.16b}, [x1], #64              // => L 116+64
        ld2     {v0.8h, v1.8h}, [x1]                    // => L 180+32
        st2     {v0.2s, v1.2s}, [x1]                    // => S 180+16
        ld3     {v0.16b-v2.16b}, [x1]                   // => L 180+48
        st3     {v0.8b-v2.8b}, [x1], #24                // => S 180+24
        ld4     {v0.4h-v3.4h}, [x1]                     // => L 204+32
        st4     {v0.2d-v3.2d}, [x1]                     // => S 204+64
        // One lane.
        ld1     {v0.b}[15], [x1]                        // => L 204+1
        st1     {v0.h}[7], [x1]                         // => S 204+2
        ld1     {v0.s}[3], [x1], #4                     // => L 204+4
        st1     {v0.d}[1], [x1]                         // => S 208+8
        ld2     {v0.h, v1.h}[1], [x1]                   // => L 208+4
        st3     {v0.s-v2.s}[1], [x1]                    // => S 208+12
        ld3     {v0.b-v2.b}[1], [x1]                    // => L 208+3
        st4     {v0.d-v3.d}[0], [x1], x2                // => S 208+32
        // Replicated.
        ld1r    {v0.16b}, [x1]                          // => L 308+1
        ld2r    {v0.2d, v1.2d}, [x1]                    // => L 308+16
        ld3r    {v0.4h-v2.4h}, [x1], #6                 // => L 308+6
        ld4r    {v0.4s-v3.4s}, [x1]                     // => L 314+16
        finish
