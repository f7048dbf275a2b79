// build: gcc -m32 -nostdlib -static
        .globl  _start
_start: mov     $1, %eax
        xor     %ebx, %ebx
        int     $0x80

        .section .note.GNU-stack, "", @progbits
