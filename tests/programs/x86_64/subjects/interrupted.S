// build: gcc -nostdlib -static-pie -Wl,--no-dynamic-linker
// A loop of every kind of translated code. With an argument, a timer interrupts it, and each signal
// adds 4 instructions, 2 loads and 1 store. It writes the number of signals and a checksum of its
// registers and flags, in hex.
        .globl  _start
        .text
_start:
        lea     handler(%rip), %rax
        mov     %rax, action(%rip)
        lea     restorer(%rip), %rax
        mov     %rax, action+16(%rip)
        mov     $13, %eax               // rt_sigaction(SIGALRM, &action, NULL, 8)
        mov     $14, %edi
        lea     action(%rip), %rsi
        xor     %edx, %edx
        mov     $8, %r10d
        syscall
        mov     (%rsp), %rax
        dec     %rax
        imul    $300, %rax
        call    set_timer

        mov     $60000, %r15d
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

        xor     %eax, %eax
        call    set_timer
        mov     signals(%rip), %rax
        call    print
        mov     %r12, %rax
        call    print
        mov     $60, %eax
        xor     %edi, %edi
        syscall

mix:    adc     %r11, %r12
        rcl     $7, %r12
        adc     %r10, %r12
        ret

handler:
        incq    signals(%rip)
        ret
restorer:
        mov     $15, %eax
        syscall

set_timer:                              // to rax microseconds
        mov     %rax, timer+8(%rip)
        mov     %rax, timer+24(%rip)
        mov     $38, %eax
        xor     %edi, %edi
        lea     timer(%rip), %rsi
        xor     %edx, %edx
        syscall
        ret

print:  lea     buffer(%rip), %rsi      // rax, and a newline
        lea     digits(%rip), %r8
        mov     $16, %ecx
1:      mov     %eax, %edx
        and     $15, %edx
        mov     (%r8,%rdx), %dl
        mov     %dl, -1(%rsi,%rcx)
        shr     $4, %rax
        loop    1b
        movb    $'\n', 16(%rsi)
        mov     $1, %eax
        mov     $1, %edi
        mov     $17, %edx
        syscall
        ret

        .data
digits: .ascii  "0123456789abcdef"
action: .quad   0, 0x04000000, 0, 0     // SA_RESTORER
timer:  .quad   0, 0, 0, 0
cell:   .quad   0
signals: .quad  0
buffer: .skip   128

        .section .note.GNU-stack, "", @progbits
