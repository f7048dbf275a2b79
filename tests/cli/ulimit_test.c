// Under each value of a limit, a command either does all of its work or names the limit.
#include "support/results.h"

#include <stdio.h>

#define PROGRAM TEST_PROGRAM("naming/inlining")

static void assert_works_or_names(char option, const char *values, const char *arguments) {
    need_translator();
    char limit[16];
    snprintf(limit, sizeof limit, "ulimit -%c", option);
    unsigned named = 0;
    for (char *rest = (char *)values; *rest;) {
        long value = strtol(rest, &rest, 10);
        // Through a pipe, since the limit on file size would hold for a file of messages too.
        struct run run =
            run_shell("cd '%s' && { (%s %ld; exec \"$CACHECHECK\" %s); echo status $?; "
                      "} 2>&1 | cat",
                      scratch_path(""), limit, value, arguments);
        bool worked = strstr(run.out, "status 0\n") && !strstr(run.out, "cachecheck: ");
        bool refused = strstr(run.out, "status 125\n") && strstr(run.out, limit);
        if (!worked && !refused)
            fail_because("%s %ld; cachecheck %s:\n%s", limit, value, arguments, run.out);
        named += refused;
    }
    assert_true(named > 0);
}

TEST(open_files) {
    if (SANITIZED)
        skip_because("the sanitizers need descriptors of their own");
    const char *values = "4 5 6 7 8 9 10 11 12 14";
    assert_works_or_names('n', values, "sim -q -o r.json " PROGRAM);
    assert_works_or_names('n', values, "sweep -q --vary k=1,2 " PROGRAM " {k}");
    if (cachecheck("count", "-q", "-e", "task-clock", "true").status == 0)
        assert_works_or_names('n', values, "run -q -r 1 " PROGRAM);
}

TEST(address_space) {
    if (SANITIZED || run_shell("ulimit -v 100000; \"$CACHECHECK\" --version").status != 0)
        skip_because("cachecheck cannot even be loaded under such a limit");
    const char *values = "100000 200000 300000 500000";
    assert_works_or_names('v', values, "sim -q --machine generic -o r.json " PROGRAM);
    assert_works_or_names('v', values, "sweep -q --machine generic --vary k=1,2 " PROGRAM " {k}");
}

TEST(file_size) {
    assert_works_or_names('f', "0 2 100000", "sim -q -o r.json " PROGRAM);
    if (is_installed("gnuplot"))
        assert_works_or_names('f', "0 1 2 4 8 100",
                              "sweep -q --vary k=1,2 --plot p.svg " PROGRAM " {k}");
}
