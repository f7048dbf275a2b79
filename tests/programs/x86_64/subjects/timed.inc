// The frame of a program that a timer may interrupt. The program defines `work`, which gets the
// second argument in rsi and leaves a checksum in r12. The first argument is 1 to run the timer, or 0.
// Each signal adds 4 instructions, 2 loads and 1 store.
// The output is two lines of hex: the number of signals and the checksum. The stream does not depend
// on either.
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
        mov     16(%rsp), %rax
        movzbl  (%rax), %eax
        and     $1, %eax
        imul    $300, %rax
        call    set_timer

        mov     24(%rsp), %rsi
        call    work

        xor     %eax, %eax
        call    set_timer
        mov     signals(%rip), %rax
        call    print
        mov     %r12, %rax
        call    print
        mov     $60, %eax
        xor     %edi, %edi
        syscall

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

print:  lea     text(%rip), %rsi        // rax, and a newline
        mov     $16, %ecx
1:      mov     %eax, %edx
        and     $15, %edx
        lea     'a'-10(%rdx), %edi
        add     $'0', %edx
        cmp     $'9', %edx
        cmova   %edi, %edx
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
action: .quad   0, 0x04000000, 0, 0     // SA_RESTORER
timer:  .quad   0, 0, 0, 0
signals: .quad  0
text:   .skip   24

        .section .note.GNU-stack, "", @progbits
        .text
