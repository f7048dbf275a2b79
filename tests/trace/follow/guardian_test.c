// Attaches to long_runs/service.c, which ends as soon as it notices any harm.
#include "base/process.h"
#include "trace/attaching.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <jansson.h>
#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define SIM "sim --machine generic "

static pid_t service;
static int commands = -1, answers = -1;

AFTER_EACH_TEST {
    end_started_processes();
    close(commands);
    close(answers);
    commands = answers = -1;
}

static void expect_answer(int wanted) {
    char answer[200] = "";
    assert_int_equal(poll(&(struct pollfd){answers, POLLIN}, 1, 60000), 1);
    if (read(answers, answer, sizeof answer - 1) != 1 || answer[0] != wanted)
        fail_because("the service has ended, with status %d: %s", await_process(service), answer);
}

static void tell_service(char command) {
    signal(SIGPIPE, SIG_IGN);
    (void)!write(commands, &command, 1);
    expect_answer(command == 'e' ? 'r' : command);
}

static void assert_serves(void) {
    tell_service('p');
}

static void start_service(const char *mode) {
    int in[2], out[2];
    assert_int_equal(pipe2(in, O_CLOEXEC), 0);
    assert_int_equal(pipe2(out, O_CLOEXEC), 0);
    service = start_process((const char *[]){TEST_PROGRAM("long_runs/service"), mode, NULL}, in[0],
                            out[1]);
    close(in[0]);
    close(out[1]);
    commands = in[1];
    answers = out[0];
    expect_answer('r');
    need_permission(service);
}

// Returns once the service has done a round of all its work under the translator.
static pid_t attach(const char *words) {
    need_translator();
    pid_t cachecheck = start_attachment(words, service);
    await_condition(
        (assert_serves(), has_shared_segment(service) || process_has_ended(cachecheck)));
    assert_serves(); // the rounds that end now may have begun before
    assert_serves();
    return cachecheck;
}

// Gives what cachecheck has printed, as one line.
static const char *assert_ends_unharmed(pid_t cachecheck, int status) {
    int found = await_process(cachecheck);
    char *log = (char *)file_content(attachment_log());
    if (found != status)
        fail_because("status %d, not %d:\n%s", found, status, log);
    assert_left_alone(service);
    assert_serves();
    char *end = log;
    for (const char *next = log; *next; next++)
        if (!strchr(" \n", *next) || (end > log && end[-1] != ' '))
            *end++ = (char)(*next == '\n' ? ' ' : *next);
    *end = '\0';
    return log;
}

static const char *interrupt(pid_t cachecheck, int status) {
    kill(cachecheck, SIGINT);
    return assert_ends_unharmed(cachecheck, status);
}

static void assert_refused(const char *words, pid_t pid, const char *reason) {
    const char *log = assert_ends_unharmed(start_attachment(words, pid), 125);
    assert_contains(log, reason);
}

TEST(the_process_survives_every_way_of_leaving) {
    start_service(NULL);
    run_cycles(service, 9, assert_serves);
}

TEST(a_result_has_old_frames_and_memory_and_says_that_it_was_attached) {
    start_service(NULL);
    const char *path = scratch_path("attached.json");
    char *words = string_format(SIM "--why -g --in work_for_ever -o %s", path);
    const char *report = interrupt(attach(words), 0);
    free(words);
    assert_contains(report, "Attached to a running process");
    assert_contains(report, "The caches started cold.");
    // Each of the five threads was in it already.
    assert_contains(report, "work_for_ever, which was entered 5 times");
    assert_contains(report, "they ran natively and are not counted");

    json_t *result = json_load_file(path, 0, NULL);
    int attached = 0, cold = 0, complete = 0;
    assert_int_equal(json_unpack(result, "{sb s{s{sb sb}}}", "complete", &complete, "simulated",
                                 "stretch", "attached", &attached, "cold", &cold),
                     0);
    assert_true(attached && cold && complete);
    json_decref(result);
    const char *objects = cachecheck("report", "--by", "data", path).out;
    assert_contains(objects, "[heap]");
    assert_contains(objects, "service.c:");
    assert_contains(cachecheck("report", "--by", "thread", path).out, "adder");
    assert_contains(cachecheck("report", "--format", "folded", path).out,
                    "work_for_ever;use_old_block;add_up ");
}

TEST(loads_can_be_timed) {
    start_service(NULL);
    need_timing();
    const char *report = interrupt(attach("count -e timed-loads"), 0);
    assert_contains(report, "Measured process");
    assert_contains(report, "Measured by timing");
    assert_null(strstr(report, "natively"));
}

// SIGCONT itself would make the service's epoll_wait fail, so a plainer process is used.
TEST(a_stopped_process_stays_stopped) {
    need_translator();
    pid_t pid =
        start_process((const char *[]){"/bin/sh", "-c", "while :; do :; done", NULL}, -1, -1);
    await_condition(strcmp(process_status(pid, "Name").text, "sh") == 0);
    need_permission(pid);
    pid_t cachecheck = start_attachment(SIM "-q", pid);
    await_condition(has_shared_segment(pid));
    kill(pid, SIGSTOP);
    assert_int_equal(waitpid(pid, NULL, WUNTRACED), pid);
    kill(cachecheck, SIGKILL);
    await_process(cachecheck);
    assert_left_alone(pid);
    await_condition(process_state(pid, NULL) == 'T');

    assert_int_equal(await_process(start_attachment(SIM "-q --seconds 0.02", pid)), 0);
    assert_left_alone(pid);
    await_condition(process_state(pid, NULL) == 'T');
    kill(pid, SIGCONT);
    await_condition(process_state(pid, NULL) == 'R');
}

TEST(it_is_left_when_cachecheck_is_stopped) {
    start_service(NULL);
    pid_t cachecheck = attach(SIM "-q");
    kill(cachecheck, SIGSTOP);
    await_condition(!is_traced(service));
    assert_serves();
    kill(cachecheck, SIGCONT);
    const char *log = assert_ends_unharmed(cachecheck, 0);
    assert_contains(log, "cachecheck was stopped");
}

static pid_t guardian_of_service(void) {
    return (pid_t)process_status_number(service, "TracerPid");
}

TEST(the_guardian_has_another_name_and_session_and_leaves_when_told_to) {
    start_service(NULL);
    pid_t cachecheck = attach(SIM "-q"), guardian = guardian_of_service();
    assert_string_equal(process_status(guardian, "Name").text, "cc-guard");
    assert_string_equal(kernel_file("/proc/%d/cmdline", guardian).text, "cc-guard");
    assert_int_equal(getsid(guardian), guardian);
    kill(guardian, SIGTERM);
    assert_ends_unharmed(cachecheck, 0);
}

// With no threads or signals, nothing of the service is ever single-stepped.
TEST(translated_code_goes_back_by_itself_if_the_guardian_is_killed) {
    if (strcmp(ARCH, "x86_64") != 0)
        skip_because("only on x86-64 does translated code watch the guardian");
    start_service("alone");
    pid_t cachecheck = attach(SIM "-q");
    kill(guardian_of_service(), SIGKILL);
    assert_int_equal(await_process(cachecheck), 125);
    assert_contains(file_content(attachment_log()), "the guardian was killed");
    for (int round = 0; round < 3; round++)
        assert_serves();
}

static bool sleeps_in(long number) {
    return strtol(kernel_file("/proc/%d/syscall", service).text, NULL, 10) == number &&
           process_state(service, NULL) == 'S';
}

static void take_bytes(size_t count) {
    char bytes[4096];
    for (ssize_t got; count; count -= (size_t)got) {
        got = read(answers, bytes, count < sizeof bytes ? count : sizeof bytes);
        assert_true(got > 0);
        assert_null(memchr(bytes, 'F', (size_t)got));
    }
}

TEST(a_blocked_write_stays_whole_from_before_attaching_until_after_leaving) {
    enum {
        HALF = 2 << 20 // more than a pipe holds
    };
    if (strcmp(ARCH, "x86_64") != 0)
        skip_because("only on x86-64 is a write that was cut short continued");
    start_service(NULL);
    assert_int_equal(write(commands, "w", 1), 1);
    await_condition(sleeps_in(SYS_writev));
    pid_t cachecheck = start_attachment(SIM "-q", service);
    await_condition(sleeps_in(SYS_write));
    take_bytes(HALF);
    kill(cachecheck, SIGINT);
    assert_int_equal(await_process(cachecheck), 0);
    assert_false(has_shared_segment(service));
    take_bytes(HALF);
    expect_answer('w');
    assert_left_alone(service);
}

TEST(a_full_disk_or_a_closed_pipe_does_no_harm) {
    start_service(NULL);
    const char *log = interrupt(attach(SIM "-q --csv /dev/full"), 125);
    assert_contains(log, "No space left");
    run_shell("\"$CACHECHECK\" " SIM "--each --limit 200 -p %d --seconds 0.05 2>&1 | true",
              service);
    assert_left_alone(service);
    assert_serves();
}

TEST(it_is_left_after_a_failure_of_the_tracer) {
    start_service(NULL);
    if (strcmp(ARCH, "x86_64") != 0)
        skip_because("the service knows no instruction that is refused here");
    pid_t cachecheck = attach(SIM "-q");
    tell_service('u');
    const char *log = assert_ends_unharmed(cachecheck, 125);
    assert_contains(log, "cannot be traced exactly");
}

TEST(it_is_left_before_a_sandbox_or_an_exec) {
    start_service(NULL);
    for (const char *command = "se"; *command; command++) {
        pid_t cachecheck = attach(SIM "-q");
        tell_service(*command);
        const char *log = assert_ends_unharmed(cachecheck, 0);
        assert_contains(log, "the process was left early");
    }
}

TEST(critical_sections_of_rseq_are_refused) {
    start_service("rseq");
    const unsigned *size = dlsym(RTLD_DEFAULT, "__rseq_size");
    if (!size || !*size)
        skip_because("this C library does not register for rseq");
    assert_refused(SIM "-q --seconds 5", service, "has rseq critical sections");
}

TEST(a_seccomp_filter_that_would_kill_is_refused) {
    need_translator();
    start_service("forbid-shmat");
    assert_refused(SIM "-q --seconds 5", service, "seccomp");
    assert_ends_unharmed(start_attachment(SIM "-q --engine step --seconds 0.02", service), 0);
}

TEST(a_harmless_seccomp_filter_is_accepted) {
    start_service("forbid-ptrace");
    bool is_administrator = strtoull(process_status(getpid(), "CapEff").text, NULL, 16) >> 21 & 1;
    if (!is_administrator || process_status_number(getpid(), "Seccomp"))
        skip_because("only a root that is under no seccomp filter can read one");
    interrupt(attach(SIM "-q"), 0);
}

TEST(what_is_no_free_process_is_refused) {
    start_service(NULL);
    pid_t *threads = process_threads(service), thread = threads[1];
    free(threads);
    assert_refused(SIM "-q", thread, "is a thread of process");
    assert_refused(SIM "-q", INT32_MAX, "there is no process");
    assert_refused(SIM "-q --in no_such_function", service, "no function is called");
    assert_refused(SIM "-q --try auto", service, "cannot be used with -p");
    assert_contains(run_shell("exec \"$CACHECHECK\" " SIM "-p $$").err, "cachecheck itself");

    pid_t first = start_attachment(SIM "-q", service);
    await_condition(is_traced(service));
    assert_contains(run_shell("\"$CACHECHECK\" " SIM "-p %d", service).err, "is traced by process");
    interrupt(first, 0);
}
