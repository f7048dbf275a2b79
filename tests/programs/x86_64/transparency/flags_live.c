// build: gcc -O2
// expect: exit=0
// Every combination of the six arithmetic flags and DF survives loads, stores,
// direct and indirect branches, call/ret and a system call. inc and a shift by
// zero, which look like flag writers, keep the flags they do not write.
#include <stdio.h>
#include <stdlib.h>
#define CHECK(c)                                                                                   \
    do {                                                                                           \
        if (!(c)) {                                                                                \
            printf("FAIL line %d: %s\n", __LINE__, #c);                                            \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

long scratch[4];
long across(long flags), across_inc(long flags), across_shift(long flags),
    across_syscall(long flags);
#define BEGIN(name) #name ": push %rdi\n popf\n"
#define END " pushf\n pop %rax\n cld\n ret\n"
__asm__(".text\n" BEGIN(
    across) " mov scratch(%rip), %rax\n mov %rax, scratch+8(%rip)\n movups scratch(%rip), %xmm0\n"
            " notq scratch(%rip)\n xchg %rax, scratch(%rip)\n push %rax\n pop %rax\n jmp 1f\n ud2\n"
            "1: jc 2f\n2: jo 3f\n3: call 5f\n lea 5f(%rip), %rax\n call *%rax\n"
            " lea 4f(%rip), %rax\n jmp *%rax\n ud2\n5: ret\n"
            "4: mov $3, %ecx\n6: loop 6b\n" END BEGIN(
                across_inc) " mov scratch(%rip), %rax\n jmp 1f\n1: incq scratch(%rip)\n" END
                BEGIN(across_shift) " mov $0, %ecx\n jmp 1f\n1: mov scratch(%rip), %rax\n shl %cl, "
                                    "%rax\n" END BEGIN(
                                        across_syscall) " mov $39, %eax\n syscall\n" END);

int main(void) {
    const long mask = 0xcd5;
    int combinations = 0;
    for (long f = 0; f <= mask; f++) {
        if (f & ~mask)
            continue;
        CHECK((across(f) & mask) == f);
        CHECK((across_inc(f) & 0x401) == (f & 0x401));
        CHECK((across_shift(f) & mask) == f);
        CHECK((across_syscall(f) & mask) == f);
        combinations++;
    }
    printf("%d flag combinations survived\n", combinations);
}
