// build: gcc -O2
// expect: exit=0
// RIP-relative operands with trailing immediates, implicit registers, high-byte
// registers and indirect branches; and code that reads its own address and bytes.
#include <stdio.h>
#include <stdlib.h>
#define CHECK(c)                                                                                   \
    do {                                                                                           \
        if (!(c)) {                                                                                \
            printf("FAIL line %d: %s\n", __LINE__, #c);                                            \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

long v[2] __attribute__((aligned(16))), target;

int main(void) {
    long a, b, c, d;
    __asm__ volatile("movq $0x11223344, v(%%rip); addb $1, v(%%rip); xorw $0x0101, v+2(%%rip)" ::
                         : "memory", "cc");
    CHECK(v[0] == 0x10233345);
    __asm__ volatile("imul $1000, v(%%rip), %0" : "=r"(a) : : "memory", "cc");
    CHECK(a == 0x10233345L * 1000);
    __asm__ volatile("mov $0, %%eax; movb v+1(%%rip), %%ah" : "=a"(a) : : "memory");
    CHECK(a == 0x3300);
    __asm__ volatile("pshufd $0x4e, v(%%rip), %%xmm0; movaps %%xmm0, v(%%rip)" ::
                         : "memory", "xmm0");
    CHECK(v[0] == 0 && v[1] == 0x10233345);
    puts("immediates and high bytes");

    a = v[0], d = v[1];
    __asm__ volatile("lock cmpxchg16b v(%%rip)"
                     : "+a"(a), "+d"(d)
                     : "b"(5L), "c"(6L)
                     : "memory", "cc");
    CHECK(v[0] == 5 && v[1] == 6);
    a = -1;
    __asm__ volatile("mulq v(%%rip)" : "+a"(a), "=d"(d) : : "memory", "cc");
    CHECK(a == -5 && d == 4);
    __asm__ volatile("shlq %%cl, v(%%rip)" : : "c"(4) : "memory", "cc");
    __asm__ volatile(
        "lea -128(%%rsp), %%rsp; push v(%%rip); pop v+8(%%rip); lea 128(%%rsp), %%rsp" ::
            : "memory");
    CHECK(v[0] == 80 && v[1] == 80);
    puts("implicit registers");

    __asm__ volatile("lea -128(%%rsp), %%rsp\n"
                     "lea 2f(%%rip), %0; mov %0, target(%%rip); call *target(%%rip)\n"
                     "1: ud2\n"
                     "2: pop %0; lea 1b(%%rip), %1; movzwl 1b(%%rip), %k2\n"
                     "lea 3f(%%rip), %3; mov %3, target(%%rip); jmp *target(%%rip); ud2\n"
                     "3: lea 128(%%rsp), %%rsp"
                     : "=r"(a), "=r"(b), "=r"(c), "=r"(d)
                     :
                     : "memory");
    CHECK(a == b && c == 0x0b0f);
    puts("return address and code bytes");

    __asm__ volatile("lea v(%%rip), %k0; lea v(%%eip), %1" : "=r"(a), "=r"(b));
    CHECK(a == (unsigned)(long)v && b == a);
    // Under FRED, syscall leaves rcx as it was.
    __asm__ volatile("lea 1f(%%rip), %%rcx; mov $39, %%eax; syscall; 1: lea 1b(%%rip), %1"
                     : "=c"(a), "=d"(b)
                     :
                     : "rax", "r11");
    CHECK(a == b);
    puts("truncated lea, RCX after syscall");
}
