#include "counters/interrupt.h"

#include "base/memory.h"

#include <errno.h>
#include <signal.h>

static const int numbers[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP};
static struct sigaction before[COUNT_OF(numbers)];
static volatile sig_atomic_t arrivals, last_signal, target;

static void on_signal(int number, siginfo_t *info, void *context) {
    (void)context;
    int saved = errno;
    arrivals++;
    last_signal = number;
    if (target && info->si_code != SI_KERNEL)
        kill(target, number);
    errno = saved;
}

void interrupt_catch(void) {
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    arrivals = 0;
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (sigaction(numbers[i], NULL, &before[i]) == 0 && before[i].sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
}

void interrupt_release(void) {
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaction(numbers[i], &before[i], NULL);
}

void interrupt_forward_to(pid_t process) {
    target = process;
}

int interrupt_count(void) {
    return arrivals;
}

int interrupt_signal(void) {
    return last_signal;
}
