// build: gcc -O2 -frounding-math
// libs: -lm
// expect: exit=0
// A full x87 stack, 80-bit precision, rounding modes, flush-to-zero and sticky
// exception flags hold across system calls and signals; handlers start clean.
#include <fenv.h>
#include <float.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <xmmintrin.h>
#define CHECK(c)                                                                                   \
    do {                                                                                           \
        if (!(c)) {                                                                                \
            printf("FAIL line %d: %s\n", __LINE__, #c);                                            \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

static volatile int handler_rounding = -1;

static void handler(int sig) {
    handler_rounding = fegetround();
    fesetround(FE_TOWARDZERO);
    __asm__ volatile("fninit");
}

int main(void) {
    static volatile double one = 1, three = 3, tiny = DBL_MIN, up, down, r;
    static volatile long double big = 0x1p63L;
    signal(SIGUSR1, handler);
    fesetround(FE_UPWARD);
    int sum;
    long nr = 62; // kill(getpid(), SIGUSR1) with eight values on the x87 stack
    __asm__ volatile(".rept 8; fld1; .endr; syscall; .rept 7; faddp; .endr; fistpl %0"
                     : "=m"(sum), "+a"(nr)
                     : "D"((long)getpid()), "S"((long)SIGUSR1)
                     : "rcx", "r11", "memory", "st", "st(1)", "st(2)", "st(3)", "st(4)", "st(5)",
                       "st(6)", "st(7)");
    CHECK(sum == 8 && fegetround() == FE_UPWARD);
    puts("state survives a signal");

    up = one / three;
    fesetround(FE_DOWNWARD);
    down = one / three;
    fesetround(FE_TONEAREST);
    CHECK(up > down);
    puts("SSE rounding");
    CHECK((big + 1) - big == 1);
    puts("80-bit precision");

    feclearexcept(FE_ALL_EXCEPT);
    r = one / (one - one);
    getppid();
    CHECK(fetestexcept(FE_ALL_EXCEPT) == FE_DIVBYZERO);
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
    getppid();
    r = tiny / three;
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_OFF);
    CHECK(r == 0);
    puts("sticky flags and flush-to-zero");
    CHECK(handler_rounding == FE_TONEAREST);
    puts("handler starts with default rounding");
}
