// Every option that names a file to write, when the writing fails.
#include "support/results.h"

#include <unistd.h>

#define PROGRAM " -- echo ran"
#define SWEEP "sweep -q --vary l1d.size=4K,8K --trace t.lackey "
#define LESSON "lesson -q --no-measure --machine generic split-loads "

// The file's path stands for %s.
static const struct writer {
    const char *arguments;
    bool traces, plots;
} writers[] = {
    {"sim -q --trace t.lackey -o %s"},
    {"count -q -r 1 -e task-clock -o %s" PROGRAM},
    {"compare -q --cpu zen3 saved.json perf.txt -o %s"},
    {"compare -q --cpu zen3 saved.json perf.txt --plot %s", .plots = true},
    {"report saved.json -o %s"},
    {"report saved.json --format callgrind -o %s"},
    {"trace -q --trace t.lackey --format din -o %s"},
    {SWEEP "-o %s"},
    {SWEEP "--csv %s"},
    {SWEEP "--plot %s", .plots = true},
    {"run -q -r 1 -o %s" PROGRAM, .traces = true},
    {"trace -q -o %s" PROGRAM, .traces = true},
    {LESSON "--csv %s", .traces = true},
};

static bool can_run(const struct writer *writer) {
    bool refused = strncmp(writer->arguments, "count", 5) == 0 &&
                   cachecheck("count", "-q", "-e", "task-clock", "true").status != 0;
    if (refused || (writer->plots && !is_installed("gnuplot"))) {
        print_message("skipped, since it cannot run here: %s\n", writer->arguments);
        return false;
    }
    if (writer->traces)
        need_translator();
    return true;
}

static struct run write_to(const struct writer *writer, const char *before, const char *path) {
    if (access(scratch_path("saved.json"), F_OK) != 0) {
        scratch_file("t.lackey", "I  400,4\n L 0,1\n");
        scratch_file("perf.txt", " Performance counter stats for 'a':\n\n 1 instructions:u\n");
        simulated("saved.json", "--trace t.lackey");
    }
    char *arguments = string_format(writer->arguments, path);
    struct run run =
        run_shell("cd '%s' && %s \"$CACHECHECK\" %s", scratch_path(""), before, arguments);
    free(arguments);
    return run;
}

static void assert_refused(struct run run, const char *cause) {
    assert_status(run, 125);
    assert_contains(run.err, "cannot write");
    assert_contains(run.err, cause);
}

TEST(an_unwritable_path_is_found_before_the_work) {
    for (const struct writer *writer = writers; writer < writers + COUNT_OF(writers); writer++) {
        struct run run = write_to(writer, "", "missing/out.svg");
        assert_refused(run, "No such file");
        assert_string_equal(run.out, "");
    }
}

TEST(a_full_disk_is_named) {
    assert_int_equal(symlink("/dev/full", scratch_path("full.svg")), 0);
    for (const struct writer *writer = writers; writer < writers + COUNT_OF(writers); writer++)
        if (can_run(writer))
            assert_refused(write_to(writer, "", "full.svg"), "No space left");
}

TEST(a_pipe_that_nobody_reads_is_named) {
    const char *closed = "rm -f pipe; mkfifo pipe; exec 8<>pipe 9>pipe 8<&-;";
    for (const struct writer *writer = writers; writer < writers + COUNT_OF(writers); writer++)
        if (!writer->plots && can_run(writer))
            assert_refused(write_to(writer, closed, "/dev/fd/9"), "Broken pipe");
}

TEST(an_input_is_never_replaced) {
    for (const struct writer *writer = writers; writer < writers + COUNT_OF(writers); writer++) {
        const char *inputs[] = {"t.lackey", "perf.txt", "saved.json"}, *input = NULL;
        for (size_t i = 0; !input && i < COUNT_OF(inputs); i++)
            input = strstr(writer->arguments, inputs[i]);
        if (!input)
            continue;
        char *link = string_format("ln -sf %.*s input.txt;", (int)strcspn(input, " "), input);
        struct run run = write_to(writer, link, "input.txt");
        free(link);
        assert_status(run, 125);
        assert_contains(run.err, "being read");
    }
}

TEST(a_kill_leaves_the_old_file_and_no_other) {
    need_translator();
    struct run run =
        run_shell("mkdir '%1$s' && cd '%1$s' && echo old >kept && \"$CACHECHECK\" trace "
                  "-q -o kept -- sh -c 'kill -KILL $PPID; sleep 9'; cat kept; ls -A",
                  scratch_path("killed"));
    assert_string_equal(run.out, "old\nkept\n");
}
