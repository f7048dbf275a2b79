// build: gcc -O2
// expect: exit=0
// One shared page is mapped twice: code is written through one view and run through the other.
#define _GNU_SOURCE
#include <cpuid.h>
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
    int fd = memfd_create("code", 0);
    CHECK(fd >= 0 && ftruncate(fd, 4096) == 0);
    unsigned char *w = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    void *x = mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_SHARED, fd, 0);
    CHECK(w != MAP_FAILED && x != MAP_FAILED);
    memcpy(w, "\xb8\0\0\0\0\xc3", 6); // mov $imm, %eax; ret
    for (int value = 0; value < 20; value++) {
        unsigned a = 0, b, c, d;
        memcpy(w + 1, &value, 4);
        __asm__ volatile("cpuid" : "+a"(a), "=b"(b), "=c"(c), "=d"(d) : : "memory"); // serialize
        for (int i = 0; i < 60; i++)
            CHECK(((int (*)(void))x)() == value);
    }
    puts("aliased code ran");
}
