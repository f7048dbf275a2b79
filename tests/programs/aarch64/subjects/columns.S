// build: gcc -nostdlib -static
// Reads 64 lines that lie 4096 bytes apart, 10 times over. They share one set of 8 ways in the
// generic machine, so under LRU each of the 640 loads misses.
// derivation: I = 1 + 10*(2 + 64*4 + 2) + 3 = 2604
        .globl  _start
        .type   _start, %function
_start: mov     x19, #10
1:      adr     x1, buffer
        mov     x2, #64
2:      ldr     x0, [x1]
        add     x1, x1, #4096
        subs    x2, x2, #1
        b.ne    2b
        subs    x19, x19, #1
        b.ne    1b
        mov     x0, #0
        mov     x8, #93
        svc     #0
        .size   _start, . - _start

        .bss
        .balign 4096
buffer: .skip   64 * 4096

        .section .note.GNU-stack, "", @progbits
