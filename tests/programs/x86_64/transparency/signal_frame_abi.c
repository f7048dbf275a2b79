// build: gcc -O2
// expect: exit=0
// A handler is entered like a function, with RSP+8 a multiple of 16 and DF clear,
// whatever the interrupted code's RSP and DF were.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#define CHECK(c)                                                                                   \
    do {                                                                                           \
        if (!(c)) {                                                                                \
            printf("FAIL line %d: %s\n", __LINE__, #c);                                            \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

unsigned long entry_rsp, entry_flags;
void handler(int), kill_skewed(long pid, long sig, long skew);
__asm__(
    ".text\n"
    "handler: mov %rsp, entry_rsp(%rip)\n pushf\n pop entry_flags(%rip)\n ret\n"
    "kill_skewed: sub %rdx, %rsp\n std\n mov $62, %eax\n syscall\n cld\n add %rdx, %rsp\n ret\n");

int main(void) {
    signal(SIGUSR1, handler);
    for (long skew = 0; skew < 64; skew++) {
        entry_rsp = 0;
        kill_skewed(getpid(), SIGUSR1, skew);
        CHECK(entry_rsp % 16 == 8);
        CHECK(!(entry_flags & 0x400));
    }
    puts("aligned, DF clear");
}
