// build: gcc -O2 -g -fno-optimize-sibling-calls -pthread
// libs: -lrt
// Usage: service [alone | forbid-shmat | forbid-ptrace | rseq]
// A process to attach to. Its threads check their own results, sleeps, signals and children, and it
// exits with status 1 at the first that is wrong. It obeys letters on its input, and echoes each:
//   p  waits until every thread has done another round
//   s  forbids shmat and munmap to a new thread, on pain of death
//   u  runs an instruction that the tracer refuses, if the architecture has one
//   w  writes 4M in one call
//   e  executes itself again
#include "programs/check.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stddef.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>

enum {
    WORDS = 1 << 13,
    TIMER_VALUE = 4711
};

static char **arguments;
static _Atomic long ticks, queued_signals;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
// Linux refuses a new thread while another is in exec.
static pthread_mutex_t exec_lock = PTHREAD_MUTEX_INITIALIZER;
static long credits, debits;
static uint64_t *old_block;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static void rest(long microseconds) {
    double start = now();
    CHECK(nanosleep(&(struct timespec){0, microseconds * 1000}, NULL) == 0);
    CHECK(now() - start >= (double)microseconds * 0.999e-6);
}

// Word i holds i + round, so the sums have closed forms.
void __attribute__((noinline)) add_up(uint64_t *words, uint64_t round) {
    for (uint64_t i = 0; i < WORDS; i++)
        words[i * 5 % WORDS] = i * 5 % WORDS + round;
    uint64_t sum = 0;
    double halves = 0;
    for (uint64_t i = 0; i < WORDS; i++) {
        sum += words[i];
        halves += (double)(words[i] - round) / 2;
    }
    CHECK(sum == WORDS * (WORDS - 1) / 2 + WORDS * round && halves == WORDS * (WORDS - 1.0) / 4);
}

static void *compute(void *unused) {
    uint64_t *words = malloc(WORDS * sizeof *words);
    add_up(words, (uint64_t)ticks);
    free(words);
    for (int i = 0; i < 100; i++) {
        pthread_mutex_lock(&lock);
        CHECK(credits++ == debits++);
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

static void use_old_block(void) {
    add_up(old_block, (uint64_t)ticks);
    compute(NULL);
    rest(2000);
}

static void use_new_thread(void) {
    pthread_t thread;
    pthread_mutex_lock(&exec_lock);
    CHECK(pthread_create(&thread, NULL, compute, NULL) == 0);
    pthread_mutex_unlock(&exec_lock);
    CHECK(pthread_join(thread, NULL) == 0);
    rest(5000);
}

// docs/attaching.md says when that can happen.
static int was_excusably_interrupted(void) {
#ifdef __x86_64__
    return 0;
#else
    return errno == EINTR;
#endif
}

static void wait_for_nothing(void) {
    static int poller;
    poller = poller ? poller : epoll_create1(EPOLL_CLOEXEC);
    double start = now();
    int count = epoll_wait(poller, &(struct epoll_event){0}, 1, 7);
    CHECK(count < 0 ? was_excusably_interrupted() : count == 0 && now() - start >= 0.00699);
    sigset_t never;
    sigemptyset(&never);
    sigaddset(&never, SIGUSR2);
    CHECK(sigtimedwait(&never, NULL, &(struct timespec){0, 3000000}) < 0 &&
          (errno == EAGAIN || was_excusably_interrupted()));
    CHECK(sigprocmask(SIG_BLOCK, NULL, &never) == 0 && sigismember(&never, SIGTRAP));
}

static void on_tick(int number, siginfo_t *info, void *context) {
    (void)number, (void)context;
    CHECK(info->si_code == SI_TIMER && info->si_value.sival_int == TIMER_VALUE);
    ticks++;
}

static void on_queued(int number, siginfo_t *info, void *context) {
    (void)number, (void)context;
    CHECK(info->si_value.sival_int == queued_signals++);
}

static void take_signals(void) {
    long tick = ticks, sent = queued_signals;
    for (int i = 0; i < 3; i++)
        CHECK(sigqueue(getpid(), SIGRTMIN + 1, (union sigval){.sival_int = (int)sent++}) == 0);
    sigset_t none, all;
    sigemptyset(&none);
    while (ticks == tick)
        sigsuspend(&none);
    pthread_sigmask(SIG_SETMASK, &none, &all);
    add_up((uint64_t[WORDS]){0}, 1);
    pthread_sigmask(SIG_SETMASK, &all, NULL);
    CHECK(queued_signals == sent);
}

static void start_children(void) {
    pid_t child = fork();
    if (child == 0) {
        add_up((uint64_t[WORDS]){0}, 2);
        _exit(7);
    }
    CHECK(exit_status_of(child) == 7);
    CHECK(
        !posix_spawn(&child, arguments[0], NULL, NULL, (char *[]){"service", "child", NULL}, NULL));
    CHECK(exit_status_of(child) == 8);
    rest(20000);
}

static struct job {
    void (*do_round)(void);
    _Atomic long rounds;
} jobs[] = {
    {use_old_block}, {use_new_thread}, {wait_for_nothing}, {take_signals}, {start_children}};

void *__attribute__((noinline)) work_for_ever(void *argument) {
    struct job *job = argument;
    if (job == jobs)
        pthread_setname_np(pthread_self(), "adder");
    cpu_set_t first, later;
    sched_getaffinity(0, sizeof first, &first);
    for (;; job->rounds++) {
        job->do_round();
        CHECK(sched_getaffinity(0, sizeof later, &later) == 0 && CPU_EQUAL(&first, &later));
    }
}

static void await_rounds(void) {
    for (size_t i = 0; i < sizeof jobs / sizeof *jobs; i++)
        for (long before = jobs[i].rounds; jobs[i].rounds == before;)
            rest(1000);
}

static void forbid(unsigned number) {
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, steps}) == 0);
}

static void *enter_sandbox(void *unused) {
    forbid(SYS_shmat);
    forbid(SYS_munmap);
    rest(1000);
    return unused;
}

// A descriptor as the kernel wants it, of a section that never runs.
static struct {
    _Alignas(32) uint32_t version;
    uint32_t flags;
    uintptr_t start, length, abort_handler;
} volatile section = {.length = 4};

#ifdef __x86_64__
__asm__(".text; .long 0x53053053; abort_handler: ret");
#else
__asm__(".text; .inst 0xd428bc00; abort_handler: ret");
#endif
extern char abort_handler[] __attribute__((visibility("hidden")));

static void obey(char command) {
    pthread_t thread;
    if (command == 'p')
        await_rounds();
    if (command == 's')
        CHECK(!pthread_create(&thread, NULL, enter_sandbox, NULL) && !pthread_join(thread, NULL));
#ifdef __x86_64__
    if (command == 'u')
        __asm__ volatile("mov %%ss, %%eax; mov %%eax, %%ss" ::: "rax");
#endif
    static char zeroes[1 << 20];
    struct iovec parts[] = {{zeroes, sizeof zeroes},
                            {zeroes, sizeof zeroes},
                            {zeroes, sizeof zeroes},
                            {zeroes, sizeof zeroes}};
    CHECK(command != 'w' || writev(1, parts, 4) == 4 * sizeof zeroes);
    if (command == 'e') {
        pthread_mutex_lock(&exec_lock);
        execv(arguments[0], arguments);
    }
}

static int work_alone(void) {
    for (char command = 'r'; write(1, &command, 1) == 1 && read(0, &command, 1) == 1;)
        for (uint64_t round = 0; round < 100; round++)
            add_up(old_block, round);
    return 0;
}

int main(int argc, char **argv) {
    const char *mode = argc > 1 ? argv[1] : "";
    if (strcmp(mode, "child") == 0)
        return 8;
    arguments = argv;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    if (strncmp(mode, "forbid-", 7) == 0)
        forbid(strcmp(mode, "forbid-shmat") == 0 ? SYS_shmat : SYS_ptrace);
    if (strcmp(mode, "rseq") == 0) {
        section.start = (uintptr_t)add_up;
        section.abort_handler = (uintptr_t)abort_handler;
    }
    old_block = malloc(WORDS * sizeof *old_block);
    if (strcmp(mode, "alone") == 0)
        return work_alone();
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    // Whatever is pending from before an exec is dropped.
    signal(SIGRTMIN + 1, SIG_IGN);
    handle(SIGRTMIN, on_tick);
    handle(SIGRTMIN + 1, on_queued);
    timer_t timer;
    struct sigevent event = {.sigev_value.sival_int = TIMER_VALUE,
                             .sigev_signo = SIGRTMIN,
                             .sigev_notify = SIGEV_SIGNAL};
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    CHECK(timer_settime(timer, 0, &(struct itimerspec){{0, 5000000}, {0, 5000000}}, NULL) == 0);
    pthread_t thread;
    for (size_t i = 0; i < sizeof jobs / sizeof *jobs; i++)
        CHECK(pthread_create(&thread, NULL, work_for_ever, &jobs[i]) == 0);
    await_rounds();
    for (char command = 'r'; write(1, &command, 1) == 1 && read(0, &command, 1) == 1;)
        obey(command);
    _exit(0);
}
