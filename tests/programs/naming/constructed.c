// build: cc -O1 -g -static
// Short enough to step. Each store is to a new line, and the tests know the lines by number.
#include <stdlib.h>

static volatile char *volatile kept;

__attribute__((noinline)) static void fill(size_t lines) {
    volatile char *bytes = malloc(256 * (lines + 2));
    for (size_t line = 1; line <= lines; line++)
        bytes[256 * line] = 1;
    kept = bytes;
}

int main(void) {
    fill(5);
    fill(7);
}
