// Signals to cachecheck itself. Its output is a FIFO, whose opening waits for a reader, so a
// command stays in the middle of saving for as long as a test wants.
#include "support/results.h"

#include "base/launch.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PATIENCE = 60000, // milliseconds
};

static pid_t running;

AFTER_EACH_TEST {
    if (running) {
        kill(running, SIGKILL);
        waitpid(running, NULL, 0);
    }
    running = 0;
}

static void start(const char *arguments) {
    need_translator();
    scratch_file("t.lackey", "I  400,4\n L 0,1\n");
    scratch_file("said", "");
    unlink(scratch_path("out"));
    assert_int_equal(mkfifo(scratch_path("out"), 0600), 0);
    char *line = string_format("cd '%s' && exec '%s' %s </dev/null >said 2>&1", scratch_path(""),
                               CACHECHECK, arguments);
    if ((running = fork()) == 0) {
        signal(SIGINT, SIG_DFL);
        execlp("sh", "sh", "-c", line, NULL);
        _exit(127);
    }
    free(line);
}

static void await_words(const char *words) {
    for (int i = 0; i < PATIENCE / 10 && !strstr(file_content(scratch_path("said")), words); i++)
        usleep(10000);
    assert_contains(file_content(scratch_path("said")), words);
}

// Only the opening of the output has these flags.
static void await_saving(void) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/syscall", running);
    for (int i = 0; i < PATIENCE / 10; i++, usleep(10000)) {
        if (access(path, R_OK) != 0 || !*file_content(path))
            skip_because("a process's system call cannot be seen here");
        char *rest = (char *)file_content(path);
        unsigned long words[4];
        for (size_t j = 0; j < COUNT_OF(words); j++)
            words[j] = strtoul(rest, &rest, 0);
        if (words[0] == SYS_openat && words[3] == (O_WRONLY | O_CLOEXEC | O_NOCTTY))
            return;
    }
    fail_because("it never began to save:\n%s", file_content(scratch_path("said")));
}

static int await_status(void) {
    int status;
    assert_int_equal(waitpid(running, &status, 0), running);
    running = 0;
    return ending_from_wait(status).status;
}

static void assert_saved_despite(int number, const char *arguments) {
    start(arguments);
    await_saving();
    kill(running, number);
    await_words("a second signal gives up");
    assert_contains(file_content(scratch_path("out")), "\"complete\": true");
    assert_int_equal(await_status(), 128 + number);
}

static bool can_count(void) {
    return cachecheck("count", "-q", "-e", "task-clock", "true").status == 0;
}

TEST(a_finished_run_is_saved_despite_a_signal) {
    assert_saved_despite(SIGINT, "sim -q -o out true");
    assert_saved_despite(SIGTERM, "sim -q -o out --trace t.lackey");
    assert_saved_despite(SIGHUP, "run -q -r 1 -o out true");
    assert_saved_despite(SIGTERM, "sweep -q --vary k=1,2 -o out true {k}");
    assert_saved_despite(SIGINT, "sweep -q --vary l1d.size=4K,8K --machine generic -o out true");
    assert_saved_despite(SIGTERM, "sweep -q --curve -o out true");
    assert_saved_despite(SIGTERM, "accuracy -q -o out true");
    assert_saved_despite(SIGTERM, "lesson -q --no-measure --machine generic split-loads -o out");
    if (can_count())
        assert_saved_despite(SIGINT, "count -q -e task-clock -o out true");
}

TEST(a_second_signal_gives_up_and_says_so) {
    start("sim -q -o out true");
    await_saving();
    kill(running, SIGINT);
    await_words("a second signal gives up");
    kill(running, SIGTERM);
    assert_int_equal(await_status(), 143);
    await_words("gave up");
}

// The program waits in its first run, or with a file `first` to make, in its second.
#define WAITS " -- sh -c 'echo waiting; exec sleep 100' {k}"
#define WAITS_LATER                                                                                \
    " -- sh -c 'test -e first || exec touch first; echo waiting >said; exec sleep 100' {k}"

static void assert_143(const char *arguments) {
    unlink(scratch_path("first"));
    start(arguments);
    await_words("waiting");
    kill(running, SIGTERM);
    int status = await_status();
    if (status != 143)
        fail_because("status %d from %s:\n%s", status, arguments,
                     file_content(scratch_path("said")));
}

TEST(sigterm_gives_143) {
    assert_143("sim -q" WAITS);
    assert_143("run -q" WAITS);
    assert_143("trace -q -o t" WAITS);
    assert_143("accuracy -q" WAITS);
    assert_143("sweep -q --curve" WAITS);
    assert_143("sweep -q --vary l1d.size=4K,8K --machine generic" WAITS);
    assert_143("sweep -q --vary k=1,2" WAITS);
    assert_contains(file_content(scratch_path("said")), "cachecheck: interrupted\n");
}

TEST(sigterm_gives_143_in_a_native_run) {
    if (!can_count())
        skip_because("nothing can be counted here");
    assert_143("count -q -e task-clock" WAITS);
    assert_143("count -q -e task-clock -r 3" WAITS_LATER);
    assert_143("run -q" WAITS_LATER);
    assert_143("sweep -q --measure --vary k=1" WAITS_LATER);
}
