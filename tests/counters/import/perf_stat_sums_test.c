// Layouts are those of perf 6.1's output, and of tools/perf/util/stat-display.c for other versions.
#include "counters/import/perf_stat.h"
#include "support/tool.h"

#include <math.h>
#include <stdio.h>

static struct measurement imported;
static char *command;
static struct error error;

AFTER_EACH_TEST {
    measurement_free(&imported);
    free(command);
    command = NULL;
}

static bool import(const char *text) {
    test_clean_up();
    return perf_stat_parse(text, strlen(text), "in", &imported, &command, &error);
}

static const struct measured_event *assert_count(const char *text, double count, unsigned runs) {
    if (!import(text))
        fail_because("%s, in:\n%s", error.message, text);
    const struct measured_event *event = imported.events.items;
    if (event->count.value != count || event->runs != runs)
        fail_because("%g in %u runs, from:\n%s", event->count.value, event->runs, text);
    return event;
}

struct layout {
    const char *key, *names[2];
    bool has_cpus;
};

// `form` is a separator, a space for a table, or a brace for JSON. `time` may be NULL.
static void put_row(FILE *out, char form, const char *time, const struct layout *layout, int place,
                    const char *event, int count) {
    const char *name = layout->names[place];
    if (form == '{') {
        fprintf(out, "{%s%s%s\"%s\" : \"%s\", %s", time ? "\"interval\" : " : "", time ?: "",
                time ? ", " : "", layout->key, name + (strcmp(layout->key, "cpu") == 0 ? 3 : 0),
                layout->has_cpus ? "\"aggregate-number\" : 2, " : "");
        fprintf(out, "\"counter-value\" : \"%d.000000\", \"unit\" : \"\", \"event\" : \"%s\"}\n",
                count, event);
        return;
    }
    if (time)
        fprintf(out, "%16s%c", time, form);
    fprintf(out, "%s%c", name, form);
    if (layout->has_cpus)
        fprintf(out, form == ' ' ? "%8d%c" : "%d%c", 2, form);
    if (form == ' ')
        fprintf(out, "%18d      %s   #  1.5 K/sec\n", count, event);
    else
        fprintf(out, "%d%c%c%s%c1621674%c100.00%c1.5%cCPUs utilized\n", count, form, form, event,
                form, form, form, form);
}

// One place counts 1,000 cycles and the other 3,000, in each of the intervals if there are any.
static void put_run(FILE *out, char form, const struct layout *layout, bool intervals) {
    const char *const times[] = {intervals ? "0.050099285" : NULL, "1.061353243"};
    for (int time = 0; time <= intervals; time++)
        for (int place = 0; place < 2; place++) {
            put_row(out, form, times[time], layout, place, "cycles", place ? 3000 : 1000);
            put_row(out, form, times[time], layout, place, "vendor.event", 7);
        }
}

TEST(cpus_cores_and_threads_are_added_up_and_runs_averaged) {
    static const struct layout layouts[] = {
        {"cpu", {"CPU0", "CPU11"}},
        {"core", {"S0-D0-C0", "S0-D0-C1"}, true},
        {"core", {"S0-C0", "S1-C0"}, true},
        {"core", {"S0-D0-C0", "S0-D0-C1"}}, // an event with percore=1, under -A
        {"cache", {"S0-D0-L3-ID0", "S0-D0-L3-ID8"}, true},
        {"cluster", {"S0-D0-CLS0", "S0-D0-CLS8"}, true},
        {"die", {"S0-D0", "S0-D1"}, true},
        {"socket", {"S0", "S1"}, true},
        {"node", {"N0", "N1"}, true},
        {"thread", {"sum-412", "sum-413"}},
        {"thread", {"pool-1 worker 2-23638", "7z,x-23639"}},
        {"thread", {"kworker/0:1-events-9", "S1-77"}},
    };
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        for (const char *form = " ,;\t|{"; *form; form++)
            for (unsigned variant = 0; variant < 4; variant++) {
                unsigned intervals = 1 + variant % 2, runs = 1 + variant / 2;
                char *text;
                size_t size;
                FILE *out = open_memstream(&text, &size);
                for (unsigned run = 0; run < runs; run++)
                    put_run(out, *form, &layouts[i], intervals > 1);
                fclose(out);
                assert_count(text, 4000 * intervals, runs);
                free(text);
                assert_int_equal(imported.events.count, 2);
                assert_int_equal(imported.events.items[1].count.value, 14 * intervals);
            }
}

TEST(counts_of_whole_cpus_are_not_taken_for_the_programs) {
    assert_count("CPU0,1,,cycles,5,100.00,,\n", 1, 1);
    assert_string_equal(command, "system wide");
    assert_count("sum-412,1,,cycles,5,100.00,,\n", 1, 1);
    assert_null(command);
}

TEST(a_place_is_read_in_any_locale_and_from_a_spreadsheet) {
    assert_count("S0   2   1 234 567   cycles\nS1   2   433   cycles\n", 1235000, 1);
    assert_count("0,050105789,S0,2,12,50,msec,task-clock,9,100,00,,\n"
                 "0,100105789,S0,2,1,25,msec,task-clock,9,100,00,,\n",
                 13.75e6, 1);
    assert_count("\"    0.05\",\"S0\",\"2\",\"80\",\"\",\"cycles\"\n0.1001,S0,2,9,,cycles\n", 89,
                 1);
}

TEST(nothing_is_added_twice) {
    static const char *const texts[] = {
        "0.050138733,CPU0,79,,cycles\n0.050138733,CPU1,1,,cycles\n0.061488312,CPU0,8,,cycles\n"
        "summary,CPU0,87,,cycles\nsummary,CPU1,1,,cycles\n",
        "0.050115279,88,,cycles\n88,,cycles\n",
        "0.050153960 S0  2  80  cycles\n0.062178771 S0  2  8  cycles\n"
        "Performance counter stats for 'system wide':\nS0  2  88  cycles\n",
        "0.050115279,88,,cycles\n0.050115279,88,,cycles\n",
        "Performance counter stats for 'a':\nCPU0 80 cycles\nCPU1 8 cycles\nCPU0 80 cycles\n",
        "S0,1,88,ns,duration_time\nS1,1,88,ns,duration_time\n",
        "0.050115279,88,,cycles,5,100.00,,\n0.050115279,,,,,0.50,stalled cycles per insn\n",
        "2026-01-15 12 cycles\nPerformance counter stats for 'a':\n88 cycles\n",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_count(texts[i], 88, 1);
    assert_count("S0,2,80,,cycles\nS0,2,80,,cycles\nS1,2,8,,cycles\nS1,2,8,,cycles\n", 88, 2);
    assert_count("88,,cycles\nCPU0,80,,cycles\nCPU1,8,,cycles\nS0,2,88,,cycles\n", 88, 3);
    assert_count("# started on Monday\na-1,80,,cycles\n# started on Friday\na-2,96,,cycles\n", 88,
                 2);
}

// perf divides the standard error of the whole event, here 40, by each line's count.
TEST(repeated_runs_of_several_cpus_have_the_events_error) {
    const struct measured_event *event =
        assert_count("Performance counter stats for 'system wide' (5 runs):\n"
                     "CPU0  1000  cycles  ( +-  4.00% )\nCPU1  4000  cycles  ( +-  1.00% )\n",
                     5000, 5);
    assert_float_equal(event->count.high, 5000 + 2.776 * 40, 0.01);
}

TEST(a_sum_that_lacks_a_part_is_not_called_counted) {
    const struct measured_event *event =
        assert_count("CPU0,9,,cycles,5,100.00,,\nCPU1,<not counted>,,cycles,0,0.00,,\n", 9, 1);
    assert_int_equal(event->status, STATUS_SCALED);
    event = assert_count("a-1,9,,cycles,5,100.00,,\nidle-2,<not counted>,,cycles,0,100.00,,", 9, 1);
    assert_int_equal(event->status, STATUS_COUNTED);
}

TEST(a_damaged_line_does_not_drop_out_of_a_sum) {
    assert_false(import("S0,2,80,,cycles,5,100.00,,\nS1,2,#VALUE!,,cycles,5,100.00,,\n"));
    assert_contains(error.message, "in:2: this line names an event");
}

TEST(cgroups_are_not_taken_for_runs) {
    assert_float_equal(assert_count("55,,cycles,web,704,50.00,,\n", 55, 1)->running_share, 0.5, 0);
    assert_false(import("55,,cycles,web,704,100.00,,\n7,,cycles,db,704,100.00,,\n"));
    assert_contains(error.message, "in:2: cycles was counted for the cgroups 'web' and 'db'");
}

TEST(a_table_without_its_heading_keeps_every_event) {
    static const char *const texts[] = {
        "42 apples\n\n   1,000      first   # 3.0 GHz\n   2,000      cycles\n"
        "   3,000      ls_dispatch.ld_dispatch  (50.00%)\n   4,000      slots\n\n"
        "   0.5 seconds time elapsed\n7 dwarfs\n",
        "1,000 some_unit.event\n2,000 cycles\n3,000 l2_rqsts.all_pf\n4,000 mine\n3 runs were "
        "made\n",
        "1000,,first,5,100.00,,\n2000,,cycles,5,100.00,,\n3 "
        "main.c\n3000,,a.b\n4000,,slots,5,100.00",
        "1,000   a.b\n2,000   c.d\n3,000   e_f\n4,000   uncore/g/\n",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        assert_count(texts[i], 1000, 1);
        assert_int_equal(imported.events.count, 4);
        for (size_t event = 0; event < 4; event++)
            assert_int_equal(imported.events.items[event].count.value, 1000 * (event + 1));
    }
    assert_false(import("1,000   cycles\n1.2 M instructions\n"));
    assert_contains(error.message, "in:2: '1.2 M' is rounded");
}

TEST(a_metric_that_is_no_number_does_not_cost_the_count) {
    static const char *const endings[] = {
        "\"metric-value\" : inf, \"metric-unit\" : \"GHz\"}",
        "\"metric-value\" : -inf}",
        "\"variance\" : -nan, \"metric-value\" : nan}",
        "\"metric-value\" : \"inf\"}",
        "}",
        "",
    };
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        char *text = string_format("{\"counter-value\" : \"12.000000\", \"event\" : \"cycles\", "
                                   "\"pcnt-running\" : 100.00, %s\n",
                                   endings[i]);
        assert_int_equal(assert_count(text, 12, 1)->status, STATUS_COUNTED);
        free(text);
    }
    assert_succeeds(import("{\"counter-value\" : \"inf\", \"event\" : \"cycles\"}"), &error);
    assert_int_equal(imported.events.items->status, STATUS_NOT_COUNTED);
}

TEST(ratios_alone_are_refused_with_the_reason) {
    static const char *const texts[] = {
        ("Performance counter stats for 'system wide':\n\n"
         "                retiring   bad speculation   frontend bound   backend bound\n"
         "S0-D0-C0    2      25.3%              7.1%            30.2%           37.4%\n"),
        "Performance counter stats for 'a':\n\n     \n\n  0.072106571 seconds time elapsed\n",
        "GHz,insn per cycle,branch-misses of all branches,\n3.100,1.25,0.50,\n",
        "#  time  %  tma_retiring  %  tma_backend_bound\n  1.001141351   11.5   34.9\n",
        "{\"unit\" : \"GHz\"}\n{\"metric-value\" : \"3.1\"}\n",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        assert_false(import(texts[i]));
        assert_contains(error.message, "--metric-only or --topdown, perf prints ratios");
    }
    assert_count("Performance counter stats for 'a':\n"
                 "   8,000   TOPDOWN.SLOTS   #  34.9 %  tma_backend_bound\n"
                 "                           #  11.5 %  tma_retiring\n",
                 8000, 1);
}

TEST(the_elapsed_time_is_read_unless_the_run_was_mostly_idle) {
    static const struct {
        const char *text;
        double seconds;
    } cases[] = {
        {"7 cycles\n 2.500000000 seconds time elapsed\n", 2.5},
        {"7 cycles\n 0,2500 +- 0,0129 seconds time elapsed  ( +-  5,16% )\n", 0.25},
        {"7 cycles\n 1.0 seconds time elapsed\n7 cycles\n 2.0 seconds time elapsed\n", 1.5},
        {"7 cycles\n 2.0 seconds time elapsed\n 0.9 seconds user\n 0.9 seconds sys\n", 2},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_succeeds(import(cases[i].text), &error);
        assert_true(imported.seconds.value == cases[i].seconds);
    }
    assert_true(import("7 cycles\n 9.0 seconds time elapsed\n 0.1 seconds user\n"));
    assert_true(isnan(imported.seconds.value));
}
