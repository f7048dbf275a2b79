// build: gcc -nostdlib -static
// Loops that each have one bottleneck, for the time model. With an argument, each has few rounds.
// `lines` holds only zeroes, so adding one of its words to an address makes the next load wait.
        .set    SIZE, 1 << 20
        .set    JUMP, 67 * 64           // no prefetcher follows it, and it visits every line

.macro  begin name
        call    \name
        .text   1
        .type   \name, @function
\name:  mov     %r15d, %ecx
        xor     %ebx, %ebx
1:
.endm

.macro  end name
        dec     %ecx
        jnz     1b
        ret
        .size   \name, . - \name
        .text   0
.endm

.macro  advance step
        add     $\step, %ebx
        and     $SIZE - 1, %ebx
.endm

.macro  draw                            // the next random number, in r14
        imul    %r13, %r14
        inc     %r14
.endm

        .globl  _start
        .text
_start: mov     $65536, %r15d
        mov     $300, %eax
        cmpq    $1, (%rsp)
        cmova   %eax, %r15d
        lea     lines(%rip), %r10       // a register that the translator uses too
        movabs  $6364136223846793005, %r13

begin   first_touch
        movq    $0, (%r10,%rbx)
        advance 4096
end     first_touch

begin   independent_moves
        .rept   14
        mov     %rbx, %rax
        .endr
end     independent_moves

begin   chained_additions
        .rept   10
        add     %rbx, %rax
        .endr
end     chained_additions

begin   chained_floats
        .rept   4
        addsd   %xmm1, %xmm0
        .endr
end     chained_floats

begin   cleared_floats
        pxor    %xmm0, %xmm0
        .rept   5
        addsd   %xmm1, %xmm0
        .endr
end     cleared_floats

begin   through_memory
        incq    counter(%rip)
end     through_memory

begin   neighbouring_fields
        mov     counter(%rip), %eax
        imul    %eax, %eax
        mov     %eax, counter+4(%rip)
end     neighbouring_fields

begin   chained_misses
        add     (%r10,%rbx), %ebx
        advance JUMP
end     chained_misses

begin   independent_misses
        mov     (%r10,%rbx), %eax
        advance JUMP
end     independent_misses

begin   scattered_stores
        movq    $0, (%r10,%rbx)
        advance JUMP
end     scattered_stores

begin   prefetched_chain
        lea     20 * JUMP(%rbx), %eax
        and     $SIZE - 1, %eax
        prefetcht0 (%r10,%rax)
        add     (%r10,%rbx), %ebx
        .rept   20
        add     $0, %ebx
        .endr
        advance JUMP
end     prefetched_chain

begin   stream
        mov     (%r10,%rbx), %eax
        advance 64
end     stream

begin   busy_stream
        add     (%r10,%rbx), %ebx
        .rept   40
        add     $0, %ebx
        .endr
        advance 64
end     busy_stream

begin   random_branches
        draw
        test    %r14, %r14
        js      2f
        nop
2:
end     random_branches

begin   regular_branches
        test    $4, %cl
        jz      2f
        nop
2:
end     regular_branches

        lea     lines(%rip), %rdi
        mov     $SIZE, %ecx
        xor     %eax, %eax
        cmpq    $1, (%rsp)
        cmova   %r15d, %ecx
        rep stosb
        prefetchnta 0
        prefetchw lines(%rip)
        mov     $60, %eax
        xor     %edi, %edi
        syscall

        .bss
        .balign 4096
lines:  .skip   SIZE
counter: .skip  8

        .section .note.GNU-stack, "", @progbits
