#include "profile/file/result.h"
#include "support/results.h"

#define SAMPLE SOURCE_DIR "/tests/profile/samples/version-1.json"

static struct error error;

static struct run report_edited(const char *edit) {
    assert_string_not_equal(checked_output(run_shell("sed '%s' '%s'", edit, SAMPLE)),
                            file_content(SAMPLE));
    return run_shell("sed '%s' '%s' | \"$CACHECHECK\" report -", edit, SAMPLE);
}

// Every number here can be read off the sample.
static void assert_reads_as_the_sample(const char *path) {
    const char *csv = report_of("--format=csv", "--by=line", path);
    assert_contains(csv, "\nsum.c:7,/gone/sum,/gone/sum.c,6000,4000,0,");
    assert_int_equal(csv_sum(csv, "sum.c:22,", "samples.cpu-clock:u"), 3);
    assert_string_equal(report_of("--format=folded", path), "main 500\nmain;sum_columns 2500\n");
    assert_int_equal(csv_sum(report_of("--format=csv", "--by=data", path), "sum.c:20", "l1d.cold"),
                     500);
    const char *text = unwrapped(report_of(path));
    assert_contains(text, "stride of 512 bytes reaches 2 of the 16 sets");
    assert_contains(text, "thread 1 writes offset 8 at sum.c:22");
    assert_contains(report_of("--format=html", path), "title='set 8: 1,000 misses'");
}

TEST(version_1_is_still_read) {
    assert_reads_as_the_sample(SAMPLE);
}

TEST(a_profile_survives_being_saved_again) {
    json_t *first = result_load(SAMPLE, &error);
    assert_succeeds(first, &error);
    struct profile *profile = result_profile(first, SAMPLE, &error);
    assert_succeeds(profile, &error);
    json_t *second = result_new((char *[]){"./sum", NULL}, (struct ending){0}, true);
    assert_succeeds(result_save(second, profile, scratch_path("again.json"), &error), &error);
    assert_reads_as_the_sample(scratch_path("again.json"));
    profile_delete(profile);
    json_decref(first);
    json_decref(second);
}

TEST(what_a_later_release_or_an_editor_adds_is_ignored) {
    const char *const edits[] = {
        "s/\"exit\"/\"future\": {\"a\": [1]}, &/",
        "s/\"process\", \"tally\"], \"rows\": .*]/\"core\", \"tally\"], \"rows\": [\"9 3\", \"9 "
        "3\"]/",
        "s/\"splits\": 0/&, \"l4.misses\": 5/",
        "s/$/\\r/; 1s/^/\\xef\\xbb\\xbf/",
    };
    const char *clean = report_of(SAMPLE);
    for (size_t i = 0; i < COUNT_OF(edits); i++)
        assert_string_equal(checked_output(report_edited(edits[i])), clean);
}

TEST(damage_is_named) {
    const char *const cases[][2] = {
        {"s/\"version\": 1/\"version\": 2/", "of version 2"},
        {"s/\"cachecheck\"/\"other\"/", "not a cachecheck result"},
        {"20,$d", "-:20: not a whole cachecheck result"},
        {"s/\"loads\": 4000/\"loads\": -1/", "total of loads"},
        {"s/\"l1d.ways\": \"4\"/\"l1d.ways\": \"5\"/", "l1d"},
        {"s/0x1210 1 6/0x1210 2 6/", "row 4 of the sites refers to a row that is not there"},
        {"s/\"1 3 2\"/\"2 3 2\"/", "row 2 of the frames refers"},
        {"s/0x1210 1 6/0x1210 4294967296 6/", "row 4 of the sites is malformed"},
        {"s/4:500 5:500\"/9:1\"/", "row 4 of the tallies is malformed"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct run run = report_edited(cases[i][0]);
        assert_status(run, 125);
        assert_contains(run.err, cases[i][1]);
    }
}

TEST(no_changed_digit_crashes_a_report) {
    const char *const forms[] = {"--top=3",     "--by=data",          "--annotate",
                                 "--by=thread", "--format=callgrind", "--format=gecko"};
    uint64_t seed = 6;
    size_t reported = 0;
    for (size_t round = 0; round < 120; round++) {
        char *text = string_copy(file_content(SAMPLE));
        for (int changes = 0; changes < 2;) {
            char *at = text + test_random(&seed) % strlen(text);
            if (*at >= '0' && *at <= '9' && ++changes)
                *at = (char)('0' + test_random(&seed) % 3);
        }
        struct run run = cachecheck("report", forms[round % COUNT_OF(forms)],
                                    scratch_file("changed.json", text));
        if (run.status != 125)
            assert_status(run, 0);
        reported += run.status == 0;
        free(text);
    }
    assert_true(reported >= COUNT_OF(forms)); // or only the reader was tried
}

TEST(samples_alone_make_a_profile) {
    struct sampled_frame deep[] = {{0, 0x1000}, {0, 0x2000}}, shallow[] = {{0, 0x2000}};
    struct sampled_stack stacks[] = {{7, 0, 2, deep}, {2, 0, 1, shallow}};
    struct sampled_event event = {.name = "cycles:u", .stacks = {stacks, 2, 2}};
    char *modules[] = {"/gone/app"};
    struct measurement measurement = {.sampled = {&event, 1, 1}, .modules = {modules, 1, 1}};
    struct profile *profile = profile_new();
    profile_add_samples(profile, &measurement, &(struct naming){0});
    json_t *result = result_new(NULL, (struct ending){0}, true);
    const char *path = scratch_path("samples.json");
    assert_succeeds(result_save(result, profile, path, &error), &error);
    assert_null(json_object_get(result, "simulated"));
    assert_string_equal(report_of("--format=folded", path),
                        "app+0x2000 2\napp+0x2000;app+0x1000 7\n");
    assert_contains(unwrapped(report_of(path)), "100.0% 9 2 app+0x2000");
    json_decref(result);
    profile_delete(profile);
}
