// The files in perf_stat/ are the real output of perf 6.1. Expected values are read off them.
#include "counters/import/perf_stat.h"
#include "support/tool.h"

#include <math.h>

static struct measurement measurement;
static char *command;
static struct error error;

AFTER_EACH_TEST {
    measurement_free(&measurement);
    free(command);
    command = NULL;
}

static bool parse(const char *text) {
    test_clean_up();
    return perf_stat_parse(text, strlen(text), "in", &measurement, &command, &error);
}

static const struct measured_event *first_of(const char *text) {
    assert_succeeds(parse(text), &error);
    return measurement.events.items;
}

TEST(every_locale_and_form_gives_the_numbers_that_it_shows) {
    static const struct {
        const char *file;
        double milliseconds, faults;
    } samples[] = {
        {"C", 361.16, 122926},
        {"csv", 340.75, 122926},
        {"csv_de", 350.01, 122927},
        {"de_CH", 383.50, 122927},
        {"de_DE", 333.61, 122926},
        {"csvsemi_de_r", 347.85, 122926},
        {"en_IN", 357.37, 122925},
        {"en_US", 363.46, 122926},
        {"es_ES", 364.34, 122926},
        {"fr_FR", 358.86, 122926},
        {"plain", 384.93, 122925},
        {"int", 99.95 + 100.36, 31757 + 31433},
        {"intcsv", 100.13, 35969},
        {"json", 352.442122, 122926},
        {"json_de_r", 392.837425, 122926},
    };
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        char *path =
            string_format(SOURCE_DIR "/tests/counters/import/perf_stat/%s.txt", samples[i].file);
        const struct measured_event *events = first_of(file_content(path));
        if (measurement.events.count != 3 ||
            fabs(events[0].count.value - samples[i].milliseconds * 1e6) > 1 ||
            events[1].count.value != samples[i].faults || events[1].status != STATUS_COUNTED ||
            strcmp(events[1].name, "page-faults:u") != 0 ||
            events[2].status != STATUS_NOT_SUPPORTED)
            fail_because("%s was misread", path);
        free(path);
    }
}

TEST(digit_groups_make_no_difference) {
    static const char *const lines[] = {"1234567 cycles",
                                        "1,234,567 cycles",
                                        "1.234.567 cycles",
                                        "1 234 567      cycles",
                                        "1\u00a0234\u00a0567 cycles",
                                        "1'234'567 cycles",
                                        "12,34,567 cycles",
                                        "1234567\tcycles",
                                        "\"1,234,567\",,\"cycles\",1,100.00",
                                        "1234567|| cycles|1|100.00"};
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        assert_int_equal(first_of(lines[i])->count.value, 1234567);
    assert_int_equal(first_of("260.870 cache-misses")->count.value, 260870);
}

TEST(a_paste_is_read_without_the_programs_output) {
    first_of("\xef\xbb\xbf> $ perf stat -e cycles ./sum rows\r\n> 42 apples\r\n> 3.14\r\n>\r\n"
             ">  Performance counter stats for './sum rows':\r\n>\r\n"
             ">   1.000      my_vendor.event   #  3,00 GHz\r\n>             #  0,50 stalled cycles "
             "per insn\r\n"
             ">   0,5 seconds time elapsed\r\n> 7 dwarfs\r\n");
    assert_int_equal(measurement.events.count, 1);
    assert_int_equal(measurement.events.items->count.value, 1000);
    assert_string_equal(command, "./sum rows");
}

TEST(a_scaled_count_is_not_scaled_again) {
    static const char *const lines[] = {
        "1,000 cycles # 1.0 GHz ( +- 0.00% ) (40.00%)",
        "1,000 cycles [40.00%]",
        "1000,,cycles,5,40,00,,",
        "1000,,cycles,0,00%,5,40,00,,",
        "1000,,cpu/event=1,umask=2/,5,40.00,,",
        ("{\"counter-value\" : \"1000.000000\", \"event\" : \"cycles\", \"pcnt-running\" : 40.00, "
         "\"metric-value\" : -nan, \"metric-unit\" : \"\"}")};
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        const struct measured_event *event = first_of(lines[i]);
        assert_int_equal(event->count.value, 1000);
        assert_int_equal(event->status, STATUS_SCALED);
        assert_float_equal(event->running_share, 0.4, 1e-6);
    }
}

TEST(the_variation_is_a_standard_error) {
    const struct measured_event *event =
        first_of("Performance counter stats for 'a' (5 runs):\n 1000 cycles ( +-  1,00% )\n");
    assert_float_equal(event->count.high, 1000 + 2.776 * 10, 0.01); // Student's t for 5 runs
}

TEST(what_was_not_counted_has_no_value) {
    static const char *const lines[] = {"<not counted> cycles (0.00%)", "0,,cycles,0,0.00,,",
                                        "nan cycles"};
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        assert_int_equal(first_of(lines[i])->status, STATUS_NOT_COUNTED);
        assert_true(isnan(measurement.events.items->count.value));
    }
}

TEST(bad_text_gets_its_line_and_cause) {
    static const char *const cases[][2] = {
        {"hello\n", "in: there are no counters"},
        {"", "in: there are no counters"},
        {"\n1,234 msec task-clock\n", "in:2: '1,234' is ambiguous"},
        {"122.926 cycles\n0.36540 seconds time elapsed\n", "in:1: '122.926' is ambiguous"},
        {"12.34 cycles\n", "in:1: '12.34' is ambiguous"},
        {"1,2,3 cycles\n", "in:1: '1,2,3' is not a number"},
        {"{\"counter-value\" : \"12\", \"ev\n", "in:1: this line is not valid JSON"},
        {"1.2M cycles\n", "in:1: '1.2M' is not a number"},
        {"Performance counter stats for 'a':\n1 cycles\nPerformance counter stats for 'b':\n",
         "in:3: this is a second report"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_false(parse(cases[i][0]));
        assert_contains(error.message, cases[i][1]);
    }
}

TEST(encodings_and_colours_make_no_difference) {
    assert_int_equal(first_of("\033[1;31m1,234\033[m cycles\n")->count.value, 1234);
    assert_int_equal(first_of("1\xa0"
                              "234\xa0"
                              "567 cycles\n")
                         ->count.value,
                     1234567);
    static const uint16_t wide[] = u"\ufeff1\u202f234 cycles\r\n";
    test_clean_up();
    assert_succeeds(
        perf_stat_parse((const char *)wide, sizeof wide - 2, "in", &measurement, &command, &error),
        &error);
    assert_int_equal(measurement.events.items->count.value, 1234);
    test_clean_up();
    assert_false(perf_stat_parse("\177ELF\0\0\0\0", 8, "in", &measurement, &command, &error));
    assert_contains(error.message, "binary data");
}
