#include "counters/calibration/instructions.h"

#include <stdint.h>

size_t instructions_mix(size_t rounds) {
    _Alignas(64) uint64_t words[16] = {0};
    size_t left = rounds;
    __asm__ volatile(".p2align 6\n"
                     "1:\n"
                     ".rept 2\n"
                     "ldr x9, [%1]\n"
                     "add x12, x12, %1\n"
                     "eor x13, x13, %1\n"
                     "ldr x10, [%1, 8]\n"
                     "add x14, %1, 1\n"
                     "sub x15, x15, %1\n"
                     "ldr x11, [%1, 16]\n"
                     "and x9, x9, %1\n"
                     "str %1, [%1, 64]\n"
                     "cmp %1, 0\n"
                     "b.eq 2f\n"
                     ".endr\n"
                     "subs %0, %0, 1\n"
                     "b.ne 1b\n"
                     "2:"
                     : "+&r"(left)
                     : "r"(words)
                     : "x9", "x10", "x11", "x12", "x13", "x14", "x15", "cc", "memory");
    return (rounds - left) * MIX_INSTRUCTIONS;
}

// A call may enter at any step, since hint 34 is "bti c". Each instruction has four bytes.
__asm__(".pushsection .text\n"
        ".p2align 6\n"
        ".rept 64\n"
        "hint 34\n"
        ".rept 3\n"
        "add x9, x0, 1\n"
        "nop\n"
        "movi v16.2d, 0\n"
        "mov x10, x1\n"
        "nop\n"
        ".endr\n"
        ".endr\n"
        "filler_end:\n"
        "ret\n"
        ".popsection");
extern const char filler_end[] __attribute__((visibility("hidden")));

filler_function *instructions_filler(size_t count) {
    return (filler_function *)((uintptr_t)filler_end - 4 * count);
}
