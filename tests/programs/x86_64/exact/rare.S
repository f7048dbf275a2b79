// build: gcc -nostdlib -static
// expect: instructions=3805 loads=2000 stores=1700
// derivation: I = 2 + 100*(36 + 2) + 3; L = 100*20; S = 100*17
// Instructions whose addresses are unusual, and code that uses the translator's own registers.
        .globl  _start
        .text
_start:
        lea     buf+512(%rip), %rbx
        mov     $100, %r15d
1:      enter   $16, $0                 // S
        enter   $0, $3                  // 2 L, 4 S
        leave                           // L
        leave                           // L
        mov     $0x105, %eax
        xlat                            // L, at rbx + 5
        mov     $-70, %rax
        btsq    %rax, (%rbx)            // L S, at rbx - 16
        btl     $35, (%rbx)             // L
        push    %rsp                    // S
        push    %rax                    // S
        popq    (%rsp)                  // L S
        pop     %rax                    // L
        pushw   $1                      // S
        popw    %ax                     // L
        movl    4(%ebx), %eax           // L
        clflush (%rbx)
        lea     8(%rbx), %r10
        mov     $2, %r11d
        add     %r11, (%r10,%r11,8)     // L S
        .byte   0x49, 0x8b, 0x05        // L: mov buf(%rip), %rax, with a REX.B that means nothing
        .long   buf - . - 4
        movabs  buf, %eax               // L
        lock cmpxchg16b buf(%rip)       // L S
        lea     64(%rbx), %rsi
        lea     128(%rbx), %rdi
        mov     $3, %ecx
        std
        rep movsw                       // 3 L, 3 S, downwards
        cld
        movsb                           // L S
        mov     $3, %ecx
2:      loop    2b                      // 3 times
        pushf                           // S
        popf                            // L
        dec     %r15d
        jnz     1b
        mov     $60, %eax
        xor     %edi, %edi
        syscall

        .bss
        .balign 64
buf:    .skip   1024

        .section .note.GNU-stack, "", @progbits
