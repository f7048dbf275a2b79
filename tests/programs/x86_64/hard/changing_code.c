// build: gcc -O2 -static
// expect: exit=0
// Code rewrites its own next instruction, moves with mremap, is replaced at the same address,
// changes through its file, and may be executable without being readable.
#include "programs/x86_64/check.h"

static int call(void *code) {
    return ((int (*)(void))code)();
}

static void write_function(unsigned char *code, int value) {
    code[0] = 0xb8; // mov $value, %eax
    memcpy(code + 1, &value, sizeof value);
    code[5] = 0xc3; // ret
}

int main(void) {
    unsigned char *code = map_pages(2, PROT_READ | PROT_WRITE | PROT_EXEC);
    static const unsigned char increment_next[] = {0xfe, 0x05, 1, 0, 0, 0}; // incb 1(%rip)
    memcpy(code, increment_next, sizeof increment_next);
    write_function(code + sizeof increment_next, 0);
    for (int round = 1; round < 20; round++)
        CHECK(call(code) == round);

    unsigned char *across = code + 4096 - 3;
    write_function(across, 21);
    mprotect(code, 4096, PROT_EXEC);
    CHECK(call(across) == 21);

    unsigned char *first = map_pages(1, PROT_READ | PROT_WRITE);
    unsigned char *second = map_pages(1, PROT_READ | PROT_WRITE);
    write_function(first, 22);
    write_function(second, 23);
    mprotect(first, 4096, PROT_EXEC);
    mprotect(second, 4096, PROT_EXEC);
    CHECK(call(first) == 22 && call(second) == 23);
    CHECK(mremap(second, 4096, 4096, MREMAP_MAYMOVE | MREMAP_FIXED, first) == first);
    CHECK(call(first) == 23);

    unsigned char bytes[6];
    int fd = memfd_create("code", 0);
    CHECK(ftruncate(fd, 4096) == 0);
    CHECK(mmap(first, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, fd, 0) == first);
    for (int value = 24; value < 27; value++) {
        write_function(bytes, value);
        CHECK(pwrite(fd, bytes, sizeof bytes, 0) == sizeof bytes && call(first) == value);
    }
    puts("the newest code ran");
}
