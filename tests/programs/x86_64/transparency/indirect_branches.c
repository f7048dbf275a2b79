// build: gcc -O2
// expect: exit=0
// A jump table, computed goto, 2048 indirect-call targets, ret used as a jump,
// ret with an immediate, and a jump into the middle of an instruction.
#include <stdio.h>
#include <stdlib.h>
#define CHECK(c)                                                                                   \
    do {                                                                                           \
        if (!(c)) {                                                                                \
            printf("FAIL line %d: %s\n", __LINE__, #c);                                            \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

extern char targets[];
int ret_as_jump(void), ret_immediate(void), overlapped(int);
__asm__(".text\n.balign 64\ntargets:\n"
        ".set n,0\n.rept 2048\n mov $n, %eax\n ret\n.balign 64\n.set n,n+1\n.endr\n"
        "ret_as_jump: call 1f\n ud2\n1: lea 2f(%rip), %rax\n mov %rax, (%rsp)\n ret\n2: mov $7, "
        "%eax\n ret\n"
        "ret_immediate: push $8\n push $9\n call 1f\n ret\n1: mov 16(%rsp), %eax\n ret $16\n"
        // The immediate of this mov decodes as: xor %eax, %eax; inc %eax
        "overlapped: test %edi, %edi\n jnz 1f+1\n1: mov $0xc0ffc031, %eax\n ret\n");

static __attribute__((noipa)) unsigned by_switch(unsigned op, unsigned x) {
    switch (op) {
    case 0:
        return x + 11;
    case 1:
        return x * 3;
    case 2:
        return x ^ 0x5a5a;
    case 3:
        return x >> 1 | x << 31;
    case 4:
        return ~x;
    case 5:
        return x - 77;
    default:
        return x;
    }
}

static __attribute__((noipa)) unsigned by_goto(const unsigned char *op, unsigned x) {
    static void *const table[] = {&&add, &&mul, &&flip, &&rot, &&not, &&sub, &&end};
    goto *table[*op++];
add:
    x += 11;
    goto *table[*op++];
mul:
    x *= 3;
    goto *table[*op++];
flip:
    x ^= 0x5a5a;
    goto *table[*op++];
rot:
    x = x >> 1 | x << 31;
    goto *table[*op++];
    not : x = ~x;
    goto *table[*op++];
sub:
    x -= 77;
    goto *table[*op++];
end:
    return x;
}

int main(void) {
    static unsigned char ops[3001];
    unsigned seed = 1, x = 1;
    for (int i = 0; i < 3000; i++) {
        seed = seed * 1103515245 + 12345;
        ops[i] = (seed >> 16) % 6;
        x = by_switch(ops[i], x);
    }
    ops[3000] = 6;
    CHECK(by_goto(ops, 1) == x);
    for (int i = 0; i < 3 * 2048; i++) {
        int n = i * 1025 % 2048;
        CHECK(((int (*)(void))(targets + 64 * n))() == n);
    }
    for (int i = 0; i < 100; i++) {
        CHECK(ret_as_jump() == 7 && ret_immediate() == 8);
        CHECK(overlapped(0) == (int)0xc0ffc031 && overlapped(1) == 1);
    }
    printf("result %08x\n", x);
}
