// build: gcc -nostdlib -static
// expect: instructions=7231 loads=1200 stores=1200
// derivation: I = 14 + 2 + 2*(1 + 600*6 + 5) + 3; L = S = 2*600
// The same 600 masks twice, with a system call in between that makes the tracer catch up. So the
// second time, the thread finds most of them in its own tables, and the rest collide there. Every
// mask has an active lane. Exits 77 without AVX-512BW.
        .globl  _start
        .text
_start:
        mov     $1, %eax                // feature check: 14 instructions
        cpuid
        test    $1<<27, %ecx
        jz      skip
        xor     %ecx, %ecx
        xgetbv
        not     %eax
        test    $0xe6, %eax
        jnz     skip
        mov     $7, %eax
        cpuid
        not     %ebx
        test    $1<<30, %ebx
        jnz     skip
        lea     table(%rip), %rbx
        mov     $2, %r12d
1:      mov     $600, %ecx
2:      imul    $0x9e3779b1, %ecx, %eax // odd, so the low half is not 0 either
        kmovd   %eax, %k1
        vmovdqu8 (%rbx), %ymm1{%k1}{z}  // L, 32 lanes
        vmovdqu32 %zmm1, 64(%rbx){%k1}  // S, 16 lanes
        dec     %ecx
        jnz     2b
        mov     $12, %eax               // brk(0)
        xor     %edi, %edi
        syscall
        dec     %r12d
        jnz     1b
        mov     $60, %eax
        xor     %edi, %edi
        syscall
skip:   mov     $60, %eax
        mov     $77, %edi
        syscall

        .data
        .balign 4096
table:  .skip   128
