// What is said of the name after --in before the program runs.
#include "base/text.h"
#include "support/results.h"

#define PROGRAM TEST_PROGRAM("naming/inlining")

static const char *said_before_the_run(const char *command, const char *name, const char *before) {
    struct run run =
        run_shell("\"$CACHECHECK\" %s -q --in '%s' -- %s " PROGRAM, command, name, before);
    char *ran = strstr(run.err, "ran\n");
    if (!ran)
        fail_because("the program did not run:\n%s", run.err);
    *ran = '\0';
    return run.err;
}

TEST(a_misspelt_name_gets_the_nearest_under_each_command) {
    need_translator();
    const char *const commands[] = {"sim", "run -r 1", "trace -o /dev/null", "sweep --curve"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        const char *said = said_before_the_run(commands[i], "mutliply", "");
        assert_contains(said, "no function 'mutliply'; nearest: 'multiply';");
        assert_contains(said, "dlopen");
    }
    assert_contains(said_before_the_run("sim", "getpagesise", ""), "'getpagesize'");
    assert_null(strstr(said_before_the_run("sim", "nothing_like_it", ""), "nearest"));
}

TEST(counting_warns_too) {
    if (cachecheck("count", "-q", "-e", "task-clock", "--in", "main", (PROGRAM)).status != 0)
        skip_because("a region cannot be counted here");
    assert_contains(said_before_the_run("count -e task-clock", "multply", ""), "'multiply'");
}

TEST(an_inlined_function_is_called_so) {
    need_translator();
    assert_contains(said_before_the_run("sim", "only_inlined", ""), "was inlined wherever");
    assert_contains(said_before_the_run("sim", "also_exported", ""),
                    "calls of 'also_exported' were");
}

TEST(a_good_name_gets_no_warning) {
    need_translator();
    assert_string_equal(said_before_the_run("sim", "multiply", ""), "");
    assert_string_equal(said_before_the_run("sim", "write", ""), "");
    assert_string_equal(said_before_the_run("sim", "multiply", "env A=1"), "");
}

TEST(distances_count_single_edits) {
    assert_int_equal(text_distance("kitten", "sitting", 9), 3);
    assert_int_equal(text_distance("form", "from", 9), 1);
    assert_int_equal(text_distance("", "abc", 9), 3);
    assert_int_equal(text_distance("same", "same", 0), 0);
    assert_int_equal(text_distance("abcd", "wxyz", 2), 3);
}
