#include "counters/calibration/instructions.h"

#include <stdint.h>

size_t instructions_mix(size_t rounds) {
    _Alignas(64) uint64_t words[16] = {0};
    size_t left = rounds;
    __asm__ volatile(".p2align 6\n"
                     "1:\n"
                     ".rept 2\n"
                     "mov (%1), %%rax\n"
                     "add %1, %%r8\n"
                     "xor %1, %%r9\n"
                     "mov 8(%1), %%rcx\n"
                     "lea 1(%1), %%r10\n"
                     "sub %1, %%r11\n"
                     "mov 16(%1), %%rdx\n"
                     "and %1, %%rax\n"
                     "mov %1, 64(%1)\n"
                     "test %1, %1\n"
                     "jz 2f\n"
                     ".endr\n"
                     "sub $1, %0\n"
                     "jnz 1b\n"
                     "2:"
                     : "+&r"(left)
                     : "r"(words)
                     : "rax", "rcx", "rdx", "r8", "r9", "r10", "r11", "cc", "memory");
    return (rounds - left) * MIX_INSTRUCTIONS;
}

// A call may enter at any step. All steps have the same length.
__asm__(".pushsection .text\n"
        ".p2align 6\n"
        "filler_start:\n"
        ".rept 64\n"
        "endbr64\n"
        ".rept 3\n"
        "lea 1(%rdi), %eax\n"
        "xorps %xmm0, %xmm0\n"
        "nop\n"
        "mov %esi, %ecx\n"
        "xorps %xmm1, %xmm1\n"
        ".endr\n"
        ".endr\n"
        "filler_end:\n"
        "ret\n"
        ".popsection");
extern const char filler_start[] __attribute__((visibility("hidden")));
extern const char filler_end[] __attribute__((visibility("hidden")));

filler_function *instructions_filler(size_t count) {
    uintptr_t end = (uintptr_t)filler_end;
    return (filler_function *)(end - (end - (uintptr_t)filler_start) * count / FILLER_MOST);
}
