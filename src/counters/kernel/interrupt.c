#include "counters/kernel/interrupt.h"

#include "base/memory.h"

#include <errno.h>

static const int numbers[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP};
static struct sigaction before[COUNT_OF(numbers)];
static volatile sig_atomic_t arrivals, last_signal, target, has_counts, deferred;

void interrupt_note(int number) {
    arrivals++;
    last_signal = number;
}

static void on_signal(int number, siginfo_t *info, void *context) {
    (void)context;
    int saved = errno;
    interrupt_note(number);
    if (target && info->si_code != SI_KERNEL)
        kill(target, number);
    errno = saved;
}

void interrupt_handle_with(void (*handler)(int, siginfo_t *, void *)) {
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_RESTART};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaddset(&action.sa_mask, numbers[i]);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (sigaction(numbers[i], NULL, &before[i]) == 0 && before[i].sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
}

void interrupt_catch(void) {
    arrivals = deferred != 0;
    interrupt_handle_with(on_signal);
    interrupt_protect_counts();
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

void interrupt_protect_counts(void) {
    has_counts = true;
}

bool interrupt_would_lose_counts(void) {
    return has_counts;
}

void interrupt_defer(int number) {
    deferred = number;
    interrupt_note(number);
}

int interrupt_deferred(void) {
    return deferred;
}
