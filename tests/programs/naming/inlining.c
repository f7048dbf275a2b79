// build: cc -O2 -g
// Functions for --in: one that is called, one that is only inlined, and one that is inlined but
// keeps its symbol. It says "ran" on standard error.
#include <unistd.h>

static volatile int value;

static inline __attribute__((always_inline)) void only_inlined(void) {
    value *= 3;
}

extern inline __attribute__((always_inline)) void also_exported(void) {
    value *= 5;
}

__attribute__((noinline)) void multiply(void) {
    only_inlined();
    also_exported();
}

int main(void) {
    multiply();
    return write(STDERR_FILENO, "ran\n", 4) != 4;
}
