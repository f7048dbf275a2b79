// build: gcc -nostdlib -static-pie -Wl,--no-dynamic-linker
// A loop of every kind of translated code, with a checksum of its registers and flags.
#include "programs/x86_64/subjects/timed.inc"

work:   mov     $60000, %r15d
        lea     buffer(%rip), %rbx
        xor     %r12d, %r12d
1:      add     %r15, %r10
        adc     %r10, %r12
        adc     cell(%rip), %r12
        mov     %r12, cell(%rip)
        lea     3(%r12), %r11
        call    mix
        lea     mix(%rip), %r8
        call    *%r8
        mov     %r8, (%rbx)
        call    *(%rbx)
        lea     64(%rbx), %rdi
        mov     %rbx, %rsi
        mov     $40, %ecx
        rep movsb
        mov     $3, %ecx
2:      adc     %rcx, %r12
        loop    2b
        test    $0x7f, %r15d
        jnz     3f
        mov     $12, %eax               // brk(0), which the tracer must hear of
        xor     %edi, %edi
        syscall
        mov     $110, %eax              // getppid, which it need not
        syscall
        lea     (%r12,%r11), %r12
3:      dec     %r15d
        jnz     1b
        ret

mix:    adc     %r11, %r12
        rcl     $7, %r12
        adc     %r10, %r12
        ret

        .data
cell:   .quad   0
buffer: .skip   128
