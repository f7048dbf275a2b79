// build: gcc -nostdlib -static
// Enters SME's streaming mode, or dies of SIGILL.
        .globl  _start
_start: .inst   0xd503477f              // smstart
        mov     x0, #0
        mov     x8, #93
        svc     #0

        .section .note.GNU-stack, "", @progbits
