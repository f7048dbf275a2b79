#include "cli/signals.h"

#include "base/clock.h"
#include "counters/kernel/interrupt.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

// timeout(1) signals a process and then its group, which is one request.
static const double repeat_seconds = 0.05;

static pid_t main_process;

static void say(const char *text) {
    (void)!write(STDERR_FILENO, text, strlen(text));
}

// It is blocked while its handler runs, and so takes effect on return.
static void die_of(int number) {
    signal(number, SIG_DFL);
    raise(number);
}

static void on_signal(int number, siginfo_t *info, void *context __attribute__((unused))) {
    static double first_time;
    static pid_t first_sender;
    int saved = errno;
    pid_t sender = info->si_code == SI_USER ? info->si_pid : 0;
    if (getpid() != main_process || !interrupt_would_lose_counts()) {
        die_of(number);
    } else if (!interrupt_deferred()) {
        interrupt_defer(number);
        first_time = clock_seconds();
        first_sender = sender;
        say("cachecheck: interrupted; keeping what was counted (a second signal gives up)\n");
    } else if (number != interrupt_deferred() || !sender || sender != first_sender ||
               clock_seconds() - first_time > repeat_seconds) {
        say("cachecheck: gave up at the second signal; what was not yet saved is lost\n");
        die_of(number);
    }
    errno = saved;
}

void signals_install(void) {
    main_process = getpid();
    interrupt_handle_with(on_signal);
}
