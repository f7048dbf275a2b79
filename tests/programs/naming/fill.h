// Each store is to a new line. The tests know the call of malloc as line 7.
#include <stdlib.h>

static volatile char *volatile kept;

__attribute__((noinline)) static void fill(size_t lines) {
    volatile char *bytes = malloc(256 * (lines + 2));
    for (size_t line = 1; line <= lines; line++)
        bytes[256 * line] = 1;
    kept = bytes;
}
