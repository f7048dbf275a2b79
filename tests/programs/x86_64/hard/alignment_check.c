// build: gcc -O2 -static -mno-red-zone
// expect: exit=0
// With the alignment-check flag set, only the program's own misaligned accesses fault. A JVM sets
// that flag in generated code, to tell which CPU it runs on.
#include "programs/x86_64/check.h"

#include <string.h>
#include <sys/mman.h>

enum {
    ALIGNMENT_CHECK = 0x40000
};

static volatile int faults;

// A handler starts with the flag still set.
static void clear_flag(void) {
    __asm__ volatile("pushf; andq %0, (%%rsp); popf" ::"i"(~ALIGNMENT_CHECK));
}

static void count(int number, siginfo_t *info, void *context) {
    clear_flag();
    faults += info->si_code == BUS_ADRALN;
    registers_in(context)[REG_EFL] &= ~ALIGNMENT_CHECK;
}

int main(void) {
    // pushf; orq $0x40000, (%rsp); popf; mov (%rdi), %rax; pushf; andq $~0x40000, (%rsp); popf; ret
    static const unsigned char code[] = {0x9c, 0x48, 0x81, 0x0c, 0x24, 0,    0,    4,
                                         0,    0x9d, 0x48, 0x8b, 0x07, 0x9c, 0x48, 0x81,
                                         0x24, 0x24, 0xff, 0xff, 0xfb, 0xff, 0x9d, 0xc3};
    char *page =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(page != MAP_FAILED);
    long (*load)(const void *) = memcpy(page + 1, code, sizeof code);
    long words[2] = {7, 0};
    handle(SIGBUS, count);
    CHECK(load(words) == 7 && faults == 0);
    CHECK(load((char *)words + 1) == 0 && faults == 1);
    puts("one fault");
}
