// build: gcc -nostdlib -static
// Long enough for the kernel to multiplex its counters, and never traced.
// derivation: I = 1 + 2 * 0x10000000 + 3 = 536870916
        .globl  _start
_start: mov     x1, #0x10000000
1:      subs    x1, x1, #1
        b.ne    1b
        mov     x0, #0
        mov     x8, #93
        svc     #0

        .section .note.GNU-stack, "", @progbits
