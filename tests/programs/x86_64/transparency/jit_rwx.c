// build: gcc -O2
// expect: exit=0
// Code in a writable and executable page is rewritten with no system call in
// between, and a read() then loads new code into the same page.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#define CHECK(c)                                                                                   \
    do {                                                                                           \
        if (!(c)) {                                                                                \
            printf("FAIL line %d: %s\n", __LINE__, #c);                                            \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

int main(void) {
    unsigned char *p =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(p != MAP_FAILED);
    int (*volatile run)(void) = (int (*)(void))p;
    memcpy(p, "\xb8\0\0\0\0\xc3", 6); // mov $imm, %eax; ret
    for (int value = 0; value < 100; value++) {
        memcpy(p + 1, &value, 4);
        for (int i = 0; i < 60; i++)
            CHECK(run() == value);
    }
    puts("rewritten by stores");

    int fds[2];
    CHECK(pipe(fds) == 0 &&
          write(fds[1], "\x31\xc0\xff\xc8\xc3", 5) == 5); // xor %eax, %eax; dec %eax; ret
    CHECK(read(fds[0], p, 5) == 5);
    CHECK(run() == -1);
    puts("rewritten by read");
}
