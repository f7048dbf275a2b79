#include "trace/follow/bell.h"

#include "base/clock.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct bell private_bell;
static struct bell *_Atomic current = &private_bell;

void bell_place(struct bell *bell) {
    current = bell ? bell : &private_bell;
}

void futex_wake(_Atomic uint32_t *word) {
    syscall(SYS_futex, word, FUTEX_WAKE, 1, NULL, NULL, 0);
}

void bell_ring(void) {
    struct bell *bell = current;
    bell->rung = 1;
    if (bell->sleeping)
        futex_wake(&bell->rung);
}

void bell_silence(void) {
    if (current->rung)
        current->rung = 0;
}

bool bell_spin(double seconds) {
    double deadline = clock_seconds() + seconds;
    while (!current->rung) {
        if (clock_seconds() > deadline)
            return false;
    }
    return true;
}

void bell_sleep(double seconds) {
    struct bell *bell = current;
    struct timespec timeout = {0, (long)(seconds * 1e9)};
    bell->sleeping = 1;
    syscall(SYS_futex, &bell->rung, FUTEX_WAIT, 0, &timeout, NULL, 0);
    bell->sleeping = 0;
}
