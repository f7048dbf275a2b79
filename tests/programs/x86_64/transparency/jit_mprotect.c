// build: gcc -O2
// expect: exit=0
// Generated code is replaced by mprotect, by munmap, by MAP_FIXED and by mremap.
// The caller sits on another page and reaches it through a direct jump.
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#define CHECK(c)                                                                                   \
    do {                                                                                           \
        if (!(c)) {                                                                                \
            printf("FAIL line %d: %s\n", __LINE__, #c);                                            \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

static unsigned char *map(void *at, size_t size) {
    void *p = mmap(at, size, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | (at ? MAP_FIXED : 0), -1, 0);
    CHECK(p != MAP_FAILED);
    return p;
}

static void emit(unsigned char *p, int value) {
    p[0] = 0xb8; // mov $value, %eax; ret
    memcpy(p + 1, &value, 4);
    p[5] = 0xc3;
    CHECK(mprotect(p, 4096, PROT_READ | PROT_EXEC) == 0);
}

int main(void) {
    static const char *how[] = {"mprotect", "munmap", "MAP_FIXED", "mremap"};
    unsigned char *entry = map(NULL, 8192), *body = entry + 4096;
    memcpy(entry, "\xe9\xfb\x0f\x00\x00", 5); // jmp body
    CHECK(mprotect(entry, 4096, PROT_READ | PROT_EXEC) == 0);
    for (int value = 0; value < 40; value++) {
        int way = value / 10;
        if (way == 0)
            CHECK(mprotect(body, 4096, PROT_READ | PROT_WRITE) == 0);
        if (way == 1)
            CHECK(munmap(body, 4096) == 0);
        if (way == 1 || way == 2)
            map(body, 4096);
        unsigned char *p = way == 3 ? map(NULL, 4096) : body;
        emit(p, value);
        if (way == 3)
            CHECK(mremap(p, 4096, 4096, MREMAP_MAYMOVE | MREMAP_FIXED, body) == body);
        for (int i = 0; i < 100; i++)
            CHECK(((int (*)(void))entry)() == value);
        if (value % 10 == 9)
            puts(how[way]);
    }
}
