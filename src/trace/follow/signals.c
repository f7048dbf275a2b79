#include "trace/follow/signals.h"

#include "base/clock.h"
#include "trace/follow/cpu.h"
#include "trace/follow/syscalls.h"
#include "trace/follow/terminal.h"

#include <sys/syscall.h>
#include <unistd.h>

enum {
    STARVED_LIMIT = 8
};

static struct held_signal *find_held(struct thread *thread, int number) {
    vector_each (held, &thread->held) {
        if (held->info.si_signo == number)
            return held;
    }
    return NULL;
}

void signal_hold(struct thread *thread, const siginfo_t *info, double until) {
    struct held_signal *held = find_held(thread, info->si_signo);
    if (held && !held->resent)
        return; // they merge, as pending signals do
    if (!held)
        held = vector_push(&thread->held, (struct held_signal){.info = *info});
    held->until = until;
    held->resent = false;
    thread->tracer->holding++;
}

bool signals_are_held(const struct thread *thread) {
    vector_each (held, &thread->held) {
        if (!held->resent)
            return true;
    }
    return false;
}

static void resend(struct thread *thread, struct held_signal *held) {
    if (held->resent)
        return;
    syscall(SYS_tgkill, thread->pid, thread->tid, held->info.si_signo);
    held->resent = true;
    thread->tracer->holding--;
}

void signals_release_due(struct thread *thread, double now) {
    vector_each (held, &thread->held) {
        if (held->until > 0 && held->until < now)
            resend(thread, held);
    }
}

void signals_release_all(struct thread *thread) {
    vector_each (held, &thread->held)
        resend(thread, held);
}

void signals_forget(struct thread *thread) {
    vector_each (held, &thread->held)
        thread->tracer->holding -= !held->resent;
    vector_free(&thread->held);
}

static bool is_from_timer(const siginfo_t *info) {
    int number = info->si_signo;
    return info->si_code == SI_TIMER ||
           (info->si_code == SI_KERNEL &&
            (number == SIGALRM || number == SIGVTALRM || number == SIGPROF));
}

// Taking a signal is slow under ptrace. A timer that is faster still would be due again each time
// that its handler returns, and nothing else would ever run. So the program is then given as much
// time as the handlers took.
static bool hold_if_starving(struct thread *thread, const siginfo_t *info) {
    double now = clock_seconds();
    if (cpu_pc(thread) != thread->resumed_pc || cpu_syscall_restart_pending(thread))
        thread->starved = 0;
    if (thread->starved++ == 0)
        thread->starved_since = now;
    if (thread->starved <= STARVED_LIMIT)
        return false;
    thread->starved = 0;
    signal_hold(thread, info, now + (now - thread->starved_since));
    return true;
}

bool signal_admit(struct thread *thread, siginfo_t *info) {
    syscall_hide_interruption(thread);
    struct held_signal *held = find_held(thread, info->si_signo);
    if (held && held->resent && info->si_code == SI_TKILL) {
        *info = held->info;
        *held = vector_pop(&thread->held);
    } else if (is_from_timer(info) && ((held && !held->resent) || hold_if_starving(thread, info))) {
        return false;
    }
    terminal_program_got(info->si_signo);
    return true;
}
