// What the programs in exact/ share. Each is linked with its buffer at a known address.
//
// A comment that starts with "=>" states the line's accesses, in order: L, S or F for a load, store
// or flush, then OFFSET+SIZE in the buffer. "Z OFFSET" is a store to that offset's `dc zva` block.

// 1 instruction, which points x20 at the buffer.
.macro  start
        .section .note.GNU-stack, "", @progbits
        .data
buffer: .skip   65536
        .text
        .globl  _start
_start: adr     x20, buffer
.endm

// 4 instructions. The kernel emulates the first.
.macro  require register, field, least
        mrs     x0, \register
        ubfx    x0, x0, #\field, #4
        cmp     x0, #\least
        b.lo    cannot_run
.endm

// 2 instructions.
.macro  check register, value
        cmp     \register, \value
        b.ne    failed
.endm

// 3 instructions.
.macro  finish
        mov     x0, #0
leave:  mov     x8, #93
        svc     #0
failed: mov     x0, #1
        b       leave
cannot_run:
        mov     x0, #77
        b       leave
.endm
