#include "support/results.h"

#include <stdio.h>

TEST(every_command_has_help_with_an_example) {
    struct run overview = cachecheck("--help");
    assert_status(overview, 0);
    assert_fits_80_columns(overview.out);
    const char *manual = file_content(SOURCE_DIR "/docs/commands.md");
    size_t commands = 0;
    for (const char *line = strstr(overview.out, "Commands:"); line; commands++) {
        char name[32], example[64];
        line = strchr(line + 1, '\n');
        if (!line || line[1] != ' ' || sscanf(line, "%31s", name) != 1)
            break;
        struct run help = cachecheck(name, "--help");
        assert_status(help, 0);
        assert_fits_80_columns(help.out);
        snprintf(example, sizeof example, "Examples:\n  cachecheck %s", name);
        assert_contains(help.out, example);
        snprintf(example, sizeof example, "| `%s", name);
        assert_contains(manual, example);
    }
    struct run sources = run_shell("ls '%s'/src/cli/commands/*.c", SOURCE_DIR);
    assert_int_equal(commands, occurrences(checked_output(sources), "\n"));
}

TEST(the_version_is_printed) {
    assert_contains(checked_output(cachecheck("--version")), "cachecheck 0.");
}

TEST(bad_usage_gets_one_message_and_125) {
    const char *const cases[][2] = {
        {"simulate", "no command 'simulate'"},
        {"./program", "a command must come before"},
        {"sim", "name the program"},
        {"sim --bogus true", "--bogus"},
        {"sim --engine fast true", "choose translate or step"},
        {"sim --set l1d.sise=4K true", "l1d.size"},
        {"sim --machine generic --set l1d.size=1000 true", "l1d"},
        {"sim --call-graph lbr true", "choose fp or dwarf"},
        {"sim --trace - true", "not both"},
        {"report", "an argument is missing"},
        {"report a b", "'b' is one argument too many"},
        {"report --by colour a", "choose function"},
        {"report --top -3 a", "--top"},
        {"report /nonexistent", "No such file"},
        {"diff --fail l1d.misses a b", "in quotes"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct run run = run_shell("\"$CACHECHECK\" %s", cases[i][0]);
        assert_status(run, 125);
        assert_contains(run.err, cases[i][1]);
        assert_string_equal(run.out, "");
    }
}

TEST(shared_options_are_taken_wherever_they_make_sense) {
    scratch_file("t.lackey", "I  400,4\n L 0,1\n");
    simulated("saved.json", "--trace t.lackey");
    const char *const cases[] = {
        "trace --why -o t.native --trace t.lackey",
        "report -q saved.json",
        "report -q saved.json -o saved.csv && test -s saved.csv",
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct run run = run_shell("cd '%s' && \"$CACHECHECK\" %s", scratch_path(""), cases[i]);
        assert_string_equal(checked_output(run), "");
    }
    need_translator();
    const char *path =
        simulated("calls.json", "--call-graph dwarf %s rows 8", WORKLOAD("rows_columns"));
    assert_contains(report_of("--format=folded", "--sort=loads", path), ";main;sum_rows ");
}

TEST(a_full_standard_output_is_an_error) {
    const char *const cases[] = {"--help", "sim --help", "help sim", "diff --version", "lesson"};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct run run = run_shell("\"$CACHECHECK\" %s >/dev/full", cases[i]);
        assert_status(run, 125);
        assert_contains(run.err, "No space left");
    }
}
