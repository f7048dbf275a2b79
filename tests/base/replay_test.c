// Repeats of a program, as `count -r` makes them.
#include "counters/known.h"

#include <pty.h>
#include <sys/wait.h>
#include <unistd.h>

// Logs the kind of each standard descriptor and a checksum of its input, and prints a line.
static const char script[] =
    "for fd in 0 1 2; do\n"
    "  if [ -t $fd ]; then kind=terminal; elif [ -p /dev/fd/$fd ]; then kind=pipe;\n"
    "  elif [ -f /dev/fd/$fd ]; then kind=file; else kind=device; fi\n"
    "  kinds=\"$kinds$kind \"\n"
    "done\n"
    "echo \"$kinds$(head -c 3000000 | cksum)\" >> \"$RUN_LOG\"\n"
    "echo shown\n";

static void assert_three_equal_runs(const char *log, const char *kinds, const char *input) {
    const char *sum = run_shell("%s | head -c 3000000 | cksum", input).out;
    char *expected = string_format("%s %s%s %s%s %s", kinds, sum, kinds, sum, kinds, sum);
    assert_string_equal(file_content(log), expected);
    free(expected);
}

TEST(a_pipe_is_replayed_and_output_is_shown_once) {
    need_perf();
    const char *log = known_reset_log();
    struct run run =
        run_shell("seq 400000 | $CACHECHECK count -q -e faults -r 3 sh %s 2>/dev/null | cat",
                  scratch_file("script", script));
    assert_string_equal(run.out, "shown\n");
    assert_three_equal_runs(log, "pipe pipe device", "seq 400000");
}

TEST(a_file_is_rewound_to_where_it_was) {
    need_perf();
    const char *log = known_reset_log(), *out = scratch_path("out");
    run_shell("{ read -r first; $CACHECHECK count -q -e faults -r 3 sh %s; } <%s >%s 2>&1",
              scratch_file("script", script), scratch_file("in", "1\n2\n3\n"), out);
    assert_string_equal(file_content(out), "shown\n");
    assert_three_equal_runs(log, "file file file", "seq 2 3");
}

TEST(endless_input_is_taken_only_as_far_as_it_is_read) {
    need_perf();
    const char *log = known_reset_log();
    run_shell("yes | $CACHECHECK count -q -e faults -r 3 sh %s >/dev/null 2>&1",
              scratch_file("script", script));
    assert_three_equal_runs(log, "pipe device device", "yes");
}

TEST(idle_input_that_nobody_reads_does_not_hang) {
    need_perf();
    const char *fifo = scratch_path("fifo");
    struct run run =
        run_shell("mkfifo %s && $CACHECHECK count -q -e faults -r 3 true <>%s", fifo, fifo);
    assert_status(run, 0);
}

// Types two lines and an end of file at three runs, and checks what the terminal shows.
static void type_at(const char *text) {
    need_perf();
    const char *path = scratch_file("script", text);
    int terminal, status;
    pid_t child = forkpty(&terminal, NULL, NULL, NULL);
    if (child < 0)
        skip_because("there are no pseudo-terminals here");
    if (child == 0) {
        alarm(60);
        _exit(execl(CACHECHECK, "cachecheck", "count", "-q", "-e", "faults", "-r", "3", "sh", path,
                    NULL));
    }
    assert_int_equal(write(terminal, "1\n2\n\x04", 5), 5);
    char seen[256] = "";
    for (ssize_t used = 0, count; (count = read(terminal, seen + used, 255 - used)) > 0;)
        used += count;
    waitpid(child, &status, 0);
    close(terminal);
    assert_int_equal(status, 0);
    assert_string_equal(seen, "1\r\n2\r\nshown\r\n");
}

TEST(a_terminal_stays_a_terminal_and_typed_input_is_replayed) {
    const char *log = known_reset_log();
    type_at(script);
    assert_three_equal_runs(log, "terminal terminal terminal", "seq 2");
}

TEST(the_end_of_input_reaches_a_line_editor) {
    type_at("stty -icanon; until [ \"$(head -c 1 | od -An -tu1)\" -eq 4 ]; do :; done; echo shown");
}
