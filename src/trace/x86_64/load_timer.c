#include "trace/x86_64/load_timer.h"

const enum gpr load_timer_results[CLOCK_READINGS] = {R8, R9, R12, R13, R14, R15, RAX};

#define READ_CLOCK(reg) "lfence; rdtsc; mov %%eax, %%" reg "; lfence\n"
// Into the second level only, so that it evicts nothing from the first.
#define TRANSLATE "prefetcht2 (%%rcx)\n"
#define LOAD "movzbl (%%rsi), %%eax; movzbl (%%rdi), %%edx\n"

__attribute__((noinline, used)) struct load_clock load_timer_run(const void *first,
                                                                 const void *last) {
    register uint32_t r8 __asm__("r8"), r9 __asm__("r9"), r12 __asm__("r12"), r13 __asm__("r13");
    register uint32_t r14 __asm__("r14"), r15 __asm__("r15"), rax __asm__("rax");
    // clang-format off
    __asm__ volatile(
        ".globl load_timer_start, load_timer_end\n"
        ".p2align 6\n"
        "load_timer_start:\n"
        // rcx is another line of the page, at least 1K away and at a varying distance, so that no
        // prefetcher learns to fetch the one for the other. In units of 16 bytes, and without flags:
        "lea (,%%rsi,8), %%ecx; lea (%%rcx,%%rcx), %%ecx; movzbl %%ch, %%ecx\n" // the offset
        "rdtsc; movzbl %%al, %%eax; lea (,%%rax,8), %%eax; lea (,%%rax,8), %%eax\n"
        "lea (%%rax,%%rax), %%eax; movzbl %%ah, %%eax\n"                        // 0 to 127
        "lea 64(%%rax,%%rcx), %%eax; movzbl %%al, %%eax\n"                      // the other offset
        "not %%rcx; lea 1(%%rax,%%rcx), %%rcx\n"                                // their distance
        "lea (%%rcx,%%rcx), %%rcx; lea (%%rsi,%%rcx,8), %%rcx\n"
        // The first reading after other work takes up to 50 ticks longer, so it is thrown away.
        READ_CLOCK("r8d")
        READ_CLOCK("r8d") TRANSLATE
        READ_CLOCK("r9d") TRANSLATE
        READ_CLOCK("r12d") TRANSLATE
        READ_CLOCK("r13d") LOAD
        READ_CLOCK("r14d") LOAD
        READ_CLOCK("r15d") LOAD
        READ_CLOCK("eax")
        "load_timer_end:"
        : "=r"(r8), "=r"(r9), "=r"(r12), "=r"(r13), "=r"(r14), "=r"(r15), "=r"(rax)
        : "S"(first), "D"(last)
        : "rcx", "rdx", "memory");
    // clang-format on
    return (struct load_clock){{r8, r9, r12, r13, r14, r15, rax}};
}
