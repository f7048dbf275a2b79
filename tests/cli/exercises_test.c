// Exercises as a course sets them. Each answer is worked out by hand, or by the plain model here.
#include "support/results.h"

#include <stdio.h>

#define SINGLE "$CACHECHECK sim --machine single "
#define DIRECT_MAPPED "--set l1d.ways=1,l1d.line=16,l1d.sets="
#define TRANSPOSE TEST_PROGRAM("exercises/transpose")

static struct run exercise(const char *options, const char *trace) {
    struct run run = run_shell(SINGLE "%s --trace %s", options, scratch_file("trace", trace));
    assert_status(run, 0);
    return run;
}

static const char *totals(const char *options, const char *trace) {
    char *all = string_format("-q --csv - %s", options);
    const char *csv = exercise(all, trace).out;
    free(all);
    return csv;
}

static double value(const char *csv, const char *metric) {
    char *start = string_format("\n%s,", metric);
    assert_contains(csv, start);
    double found = strtod(strstr(csv, start) + strlen(start), NULL);
    free(start);
    return found;
}

static const char *repeated(const char *text, size_t times) {
    static char all[4096];
    for (char *end = all; times--;)
        end = stpcpy(end, text);
    return all;
}

TEST(word_addresses_are_split_and_classed) {
    const char *options = "--each --word 4 --set l1d.line=8,l1d.sets=8,l1d.ways=1";
    char *csv_options = string_format("--csv - %s", options);
    assert_string_equal(strchr(exercise(csv_options, "3, 19, 2, 18, 3").out, '\n'),
                        "\n1,load,0xc,l1d,0x0,1,4,miss,cold,,,0,0,,"
                        "\n2,load,0x4c,l1d,0x1,1,4,miss,cold,0x8,,0,0,,"
                        "\n3,load,0x8,l1d,0x0,1,0,miss,conflict,0x48,,0,0,,"
                        "\n4,load,0x48,l1d,0x1,1,0,miss,conflict,0x8,,0,0,,"
                        "\n5,load,0xc,l1d,0x0,1,4,miss,conflict,0x48,,0,0,,\n");
    free(csv_options);
    const char *text = exercise(options, "3, 19, 2, 18, 3").err;
    assert_fits_80_columns(text);
    assert_contains(unwrapped(text), "l1d 8 1 2 4 and up 3-1 0");
    assert_contains(unwrapped(text), "4 load 18 1 1 0 conflict miss 0 5 load");
    assert_contains(unwrapped(text), "l1d: 1 of 8 lines set way tag words 1 0 0 2-3");
}

TEST(the_optimum_and_mru_beside_lru) {
    static const struct {
        const char *settings, *round;
        size_t rounds;
        double misses;
    } cases[] = {
        {"l1d.size=3,l1d.policy=opt", "1 2 3 4 1 2 5 1 2 3 4 5 ", 1, 7},
        {"l1d.size=4,l1d.policy=opt", "1 2 3 4 1 2 5 1 2 3 4 5 ", 1, 6},
        {"l1d.size=3", "1 2 3 4 1 2 5 1 2 3 4 5 ", 1, 10},
        {"l1d.size=4", "1 2 3 4 1 2 5 1 2 3 4 5 ", 1, 8},
        {"l1d.size=4", "1 2 3 4 5 ", 10, 50},
        {"l1d.size=4,l1d.policy=mru", "1 2 3 4 5 ", 10, 16},
        {"l1d.size=4,l1d.policy=opt", "1 2 3 4 5 ", 10, 16},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *options = string_format("--trace-format addresses --set l1d.line=1,l1d.ways=full,%s",
                                      cases[i].settings);
        const char *csv = totals(options, repeated(cases[i].round, cases[i].rounds));
        assert_int_equal(value(csv, "l1d.misses"), cases[i].misses);
        free(options);
    }
}

enum {
    REFERENCES = 1500
};

// Leaves the misses in `lines`, and returns how many they are.
static size_t keep_optimal_misses(uint64_t *lines, size_t count, size_t sets, size_t ways) {
    size_t misses = 0, *filled = memory_new(sets, sizeof *filled);
    uint64_t *held = memory_new(sets * ways, sizeof *held);
    for (size_t now = 0; now < count; now++) {
        uint64_t line = lines[now], *set = held + line % sets * ways;
        size_t *used = &filled[line % sets], way = 0, furthest = 0;
        while (way < *used && set[way] != line)
            way++;
        if (way < *used)
            continue;
        for (size_t other = 0; *used == ways && other < ways; other++) {
            size_t next = now;
            while (next < count && lines[next] != set[other])
                next++;
            way = next > furthest ? other : way;
            furthest = next > furthest ? next : furthest;
        }
        *used += *used < ways;
        set[way] = lines[misses++] = line;
    }
    free(held);
    free(filled);
    return misses;
}

TEST(the_optimum_equals_a_search_of_the_future_at_every_level) {
    static const size_t ways[][3] = {{1, 2, 3}, {3, 5, 20}, {4, 8, 130}, {140, 150, 160}};
    for (uint64_t trial = 0, seed = 16; trial < COUNT_OF(ways); trial++) {
        uint64_t lines[REFERENCES], pages[REFERENCES];
        char trace[REFERENCES * 16], *end = trace;
        for (size_t i = 0; i < REFERENCES; i++) {
            lines[i] = pages[i] = test_random(&seed) % (test_random(&seed) % 2 ? 30 : 600);
            end += sprintf(end, "%c 0x%lx\n", i % 3 ? 'r' : 'w', lines[i] * 64);
        }
        const size_t *own = ways[trial];
        char *options = string_format(
            "%s --set l1d.sets=1,l2.sets=2,l3.sets=3,l1d.ways=%zu,l2.ways=%zu,l3.ways=%zu,"
            "l1d.policy=opt,l2.policy=opt,l3.policy=opt,memory.page=64,dtlb.policy=opt,"
            "stlb.policy=opt,dtlb.ways=full,stlb.ways=full,dtlb.entries=%zu,stlb.entries=%zu",
            trial % 2 ? "--why" : "", own[0], own[1], own[2], own[1], own[2]);
        const char *csv = totals(options, trace);
        static const char *const names[] = {"l1d.misses", "l2.misses", "l3.misses"};
        for (size_t level = 0, count = REFERENCES; level < COUNT_OF(names); level++)
            assert_int_equal(value(csv, names[level]),
                             count = keep_optimal_misses(lines, count, level + 1, own[level]));
        size_t count = keep_optimal_misses(pages, REFERENCES, 1, own[1]);
        assert_int_equal(value(csv, "dtlb.misses"), count);
        assert_int_equal(value(csv, "stlb.misses"), keep_optimal_misses(pages, count, 1, own[2]));
        free(options);
    }
}

TEST(a_sweep_takes_the_optimum_from_a_pipe) {
    struct run run = run_shell("echo 1,2,3,4,1,2,5,1,2,3,4,5 | $CACHECHECK sweep --machine single "
                               "--set l1d.line=1,l1d.ways=full --vary l1d.size=3,4 --vary "
                               "l1d.policy=opt,lru --metric l1d.misses --trace -");
    assert_status(run, 0);
    assert_contains(unwrapped(run.err), "3 opt 7 58.3% 3 lru 10 83.3% 4 opt 6 50.0% 4 lru 8");
}

TEST(a_victim_cache_ends_the_conflict_of_two_lines) {
    const char *csv = totals(DIRECT_MAPPED "4,l1d.victims=1", repeated("r 0x100\nr 0x200\n", 10));
    assert_int_equal(value(csv, "l1d.misses"), 20);
    assert_int_equal(value(csv, "l1d.victim_hits"), 18);
    assert_int_equal(value(csv, "memory.reads"), 2);
}

// L2 has one set of two ways. The load of B evicts the dirty A from L1, and C then evicts the older
// of the two from L2: A, unless its write-back came after B's fill.
TEST(the_rule_for_write_backs_decides_which_line_is_youngest) {
    static const struct {
        const char *rule;
        double accesses, misses;
    } cases[] = {{"quiet", 4, 4}, {"before", 5, 4}, {"after", 5, 3}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *options = string_format(DIRECT_MAPPED "1,l2.size=32,l2.ways=2,memory.writebacks=%s",
                                      cases[i].rule);
        const char *csv = totals(options, "w 0xa0\nr 0xb0\nr 0xc0\nr 0xa0\n");
        assert_int_equal(value(csv, "l2.accesses"), cases[i].accesses);
        assert_int_equal(value(csv, "l2.misses"), cases[i].misses);
        assert_int_equal(value(csv, "memory.reads"), cases[i].misses);
        assert_int_equal(value(csv, "memory.writes"), cases[i].misses == 4);
        free(options);
    }
}

// Two lines take turns in one set, and each is loaded ten times in a row.
TEST(the_average_access_time_follows_the_local_miss_rates) {
    const char *trace = repeated("160,160,160,160,160,160,160,160,160,160\n"
                                 "176,176,176,176,176,176,176,176,176,176\n",
                                 5);
    const char *options =
        DIRECT_MAPPED "1,l2.size=1K,l1d.latency=1,l2.latency=10,memory.latency=100";
    const char *text = unwrapped(exercise(options, trace).err);
    assert_contains(text, "access time: 4 cycles = 1 + 10% x (10 + 20% x 100)");
    assert_contains(text, "l1d 90 10 0 10.00% 10.00% 0 l2 8 2 0 20.00% 2.00% 0");
    assert_contains(text, "2 lines of 16 bytes read, 0 writes");
    assert_true(value(totals(options, trace), "access_time.data") == 4);
    assert_null(strstr(exercise("", trace).err, "access time"));
}

// Four stores that all go to memory take 1 + 10 + 100 each. Of four to one line, only the first
// does.
TEST(nobody_waits_for_a_write_back_or_a_store_written_through) {
#define LATENCIES DIRECT_MAPPED "1,l2.size=1K,l1d.latency=1,l2.latency=10,memory.latency=100,"
    const char *csv =
        totals(LATENCIES "memory.writebacks=before", "w 0x0\nw 0x10\nw 0x20\nw 0x30\n");
    assert_true(value(csv, "access_time.data") == 111);
    csv = totals(LATENCIES "l1d.write=through", repeated("w 0x0\n", 4));
    assert_true(value(csv, "access_time.data") == 1 + 110 / 4.0);
}

TEST(likely_slips_get_a_notice) {
    assert_contains(exercise("--set l2.ways=2", "r 0x10\n").err, "l2.ways has no effect");
    assert_contains(exercise("--word 4 --set l1d.line=2", "r 0x10\n").err, "less than a word of 4");
    assert_null(strstr(exercise("--word 4 --set l1d.line=4", "r 0x10\n").err, "cachecheck:"));
}

// Each machine is possible, though a cache of 32 bytes is not with the default line of 64.
TEST(a_sweep_needs_only_its_points_to_be_possible) {
    struct run run =
        run_shell("echo 0,4,8,12 | $CACHECHECK sweep --machine single --set "
                  "l1d.size=32,l1d.ways=1 --vary l1d.line=4,16 --metric l1d.misses --trace -");
    assert_status(run, 0);
    assert_contains(unwrapped(run.err), "4 4 100.0% 16 1 25.0%");
}

TEST(a_tlb_of_small_pages_has_rows_and_classes) {
    const char *rows =
        exercise("--each --csv - --set l1d.line=4,memory.page=64,dtlb.entries=4,dtlb.ways=1",
                 "r 0x3d4\nr 0x3d7\nr 0xd4\nr 0x3c0\n")
            .out;
    assert_contains(rows, "1,load,0x3d4,dtlb,0x3,3,20,miss,cold,,");
    assert_contains(rows, "2,load,0x3d7,dtlb,0x3,3,23,hit,,,");
    assert_contains(rows, "3,load,0xd4,dtlb,0x0,3,20,miss,cold,0x3c0,");
    assert_contains(rows, "4,load,0x3c0,dtlb,0x3,3,0,miss,conflict,0xc0,");
}

TEST(a_trace_with_cores_follows_mesi) {
    const char *trace = "P0 R 0x100\nP0 W 0x100\nP1 R 0x104\nP2 R 0x100\nP1 W 0x100\nP0 W 0x108\n";
    const char *text = unwrapped(exercise("--each " DIRECT_MAPPED "2", trace).err);
    static const char *const rows[] = {
        "cold miss EII BusRd 2",
        "hit MII 3",
        "cold miss SSI BusRd+Flush 4",
        "cold miss SSS BusRd 5",
        "hit IMI BusUpgr 6",
        "coherence miss MII BusRdX+Flush",
        "3 invalidations, 1 upgrade",
        "core 0: 1 of 2 lines set way tag addresses state 0 0 8 100-10f M"};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_contains(text, rows[i]);
    assert_int_equal(value(totals(DIRECT_MAPPED "2", trace), "l1d.writebacks"), 2);
    assert_int_equal(value(totals("--set threads.protocol=msi", trace), "upgrades"), 2);
}

TEST(sets_give_the_size_in_any_order_and_a_new_level_has_the_line_of_l1d) {
    static const char *const lists[] = {"l1d.sets=4,l1d.ways=2,l1d.line=8,l2.sets=2",
                                        "l2.sets=2,l1d.line=8 --set l1d.ways=2,l1d.sets=4"};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        char *options = string_format("--set %s", lists[i]);
        assert_contains(unwrapped(exercise(options, "r 0x10\n").err),
                        "l1d 64 2 8 1 1 100.00% 0 l2 256 16 8 1 1");
        free(options);
    }
}

TEST(impossible_exercises_are_refused_with_the_cause) {
    static const char *const cases[][2] = {
        {"--set l1d.size=64,l1d.sets=4", "give the size or the sets"},
        {"--set l1d.ways=full,l1d.sets=4", "ways=full means one set"},
        {"--set memory.page=32", "smaller than l1d's line"},
        {"--set l1d.latency=-1", "l1d.latency: must be from 0"},
        {"--set l2.size=1M,l2.inclusion=inclusive,l1d.policy=opt",
         "cannot be used with policy=opt"},
        {"--set threads.protocol=mesi,l1d.write=through", "threads.protocol=invalidate"},
        {"--ignore stack", "does not say where the stack is"},
        {"--ignore outside", "needs --in"},
        {"--ignore heap", "stack, outside or size"},
        {"-q --each", "needs --csv"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct run run =
            run_shell(SINGLE "%s --trace %s", cases[i][0], scratch_file("t", "r 0x10\n"));
        assert_status(run, 125);
        assert_contains(run.err, cases[i][1]);
    }
}

// The access at 1e spans two lines, and the last is on Valgrind's stack.
TEST(a_lackey_trace_is_counted_as_the_cache_lab_does) {
    const char *csv = totals(DIRECT_MAPPED "16 --ignore size,stack",
                             "I  400,4\n L 1e,4\n M 20,1\n S 110,1\n L 7ff000398,8\n");
    assert_int_equal(value(csv, "l1d.hits"), 1);
    assert_int_equal(value(csv, "l1d.misses"), 3);
    assert_int_equal(value(csv, "l1d.evictions"), 1);
}

// Every store to b misses, since a column has 32 lines in 8 sets. a has 128 lines, and on the
// diagonal b evicts its line, which misses again unless that was its last element: 28 times.
TEST(the_cache_labs_transpose_misses_as_on_paper) {
    need_translator();
    static const char *const arguments[] = {"", "in-a-thread"};
    for (size_t i = 0; i < COUNT_OF(arguments); i++) {
        struct run run =
            run_shell(SINGLE "-q --csv - --set l1d.sets=32,l1d.ways=1,l1d.line=32 --in "
                             "transpose --ignore stack,outside -- " TRANSPOSE " %s",
                      arguments[i]);
        assert_status(run, 0);
        assert_int_equal(value(run.out, "loads"), 1024);
        assert_int_equal(value(run.out, "l1d.read_misses"), 128 + 28);
        assert_int_equal(value(run.out, "l1d.write_misses"), 1024);
    }
}

// The rows come from the slowest path through the model, and the totals from the fastest.
TEST(the_rows_of_a_region_add_up_to_the_totals_of_a_run_without_them) {
    need_translator();
    static const char *const machines[] = {"l1d.size=1K",
                                           "l1d.size=1K,l1d.policy=opt,l1i.policy=opt",
                                           "l1d.size=512,l1d.prefetch=next-line,l2.size=4K"};
    static const char *const levels[] = {"l1i", "l1d", "l2", "l3", "itlb", "dtlb", "stlb"};
    for (size_t i = 0; i < COUNT_OF(machines); i++) {
        const char *form =
            "$CACHECHECK sim -q --machine generic --fixed-layout --set %s %s --csv - "
            "--in transpose -- " TRANSPOSE "%s";
        struct run plain = run_shell(form, machines[i], "", "");
        struct run each = run_shell(form, machines[i], "--each",
                                    " | grep -v prefetch | cut -d, -f4,8 | sed 's/^/,/'");
        for (size_t level = 0; level < COUNT_OF(levels); level++) {
            char row[32], metric[32];
            snprintf(row, sizeof row, ",%s,", levels[level]);
            snprintf(metric, sizeof metric, "%s.accesses", levels[level]);
            assert_int_equal(occurrences(each.out, row), value(plain.out, metric));
            snprintf(row, sizeof row, ",%s,miss", levels[level]);
            snprintf(metric, sizeof metric, "%s.misses", levels[level]);
            assert_int_equal(occurrences(each.out, row), value(plain.out, metric));
        }
    }
}
