// `cachecheck compare`, on results and on perf stat text that are written out here.
#include "compare/rows.h"

#include <math.h>
#include <stdio.h>

// What Callgrind counted beside the published measurement of the sum by rows (course notes in
// cardel/notasUniversidad). Its last level stands for L2.
#define BY_ROWS                                                                                    \
    "\"instructions\": 3504983954, \"loads\": 1501594260, \"stores\": 400000000,"                  \
    "\"l1d.misses\": 12653756, \"l1d.read_misses\": 6366206, \"l2.misses\": 12518925"

static const char published[] = " Performance counter stats for './sum rows' (10 runs):\n\n"
                                "     3.504.983.954      instructions:u\n"
                                "     1.108.892.990      l1-dcache-loads:u\n"
                                "        13.219.995      l1-dcache-load-misses:u\n"
                                "           260.870      cache-misses:u\n";

static struct run last;

static const char *simulation(const char *totals, const char *more) {
    char *text = string_format(
        "{\"format\": \"cachecheck\", \"version\": 1, \"exit\": 0, \"complete\": true,"
        "\"command\": [\"./sum\", \"rows\"], \"simulated\": {\"totals\": {%s}}%s}",
        totals, more);
    const char *path = scratch_file("simulated.json", text);
    free(text);
    return path;
}

static const struct comparison *compare(const char *simulated, const char *measured,
                                        const char *cpu) {
    const char *out = scratch_path("out.json"), *path = scratch_file("measured", measured);
    last = cpu ? cachecheck("compare", "--strict", "--cpu", cpu, "-o", out, simulated, path)
               : cachecheck("compare", "--strict", "-o", out, simulated, path);
    assert_fits_80_columns(last.out);
    return last.status <= 1 ? rows_load(out) : NULL;
}

TEST(the_published_table_is_judged_by_what_zen_counts) {
    const struct comparison *rows = compare(simulation(BY_ROWS, ""), published, "zen3");
    assert_status(last, 1);
    assert_verdict(row_named(rows, "instructions"), VERDICT_AGREES);
    assert_verdict(row_named(rows, "l1-dcache-load-misses"), VERDICT_AGREES);
    assert_string_equal(row_named(rows, "l1-dcache-load-misses")->metric, "l1d.misses");
    assert_verdict(row_named(rows, "l1-dcache-loads"), VERDICT_DIVERGES);
    assert_string_equal(row_named(rows, "cache-misses")->metric, "l2.misses");
    assert_contains(row_named(rows, "cache-misses")->reason, "prefetching");
    assert_string_equal(last.err, "");
}

TEST(one_count_gets_a_verdict_for_each_meaning) {
    const char *text = "13.219.995 L1-dcache-load-misses:u\n";
    assert_verdict(compare(simulation(BY_ROWS, ""), text, "skylake")->rows.items, VERDICT_AGREES);
    assert_status(last, 0);
    assert_verdict(compare(simulation(BY_ROWS, ""), text, "golden-cove")->rows.items,
                   VERDICT_DIVERGES);
    const struct comparison *rows = compare(simulation(BY_ROWS, ""), text, NULL);
    assert_int_equal(rows->rows.count, 2);
    assert_string_equal(rows->rows.items[0].cpu, "skylake, zen, neoverse");
    assert_string_equal(rows->rows.items[1].cpu, "golden-cove");
}

TEST(hybrid_lines_are_weighted_and_never_added) {
    const struct comparison *rows = compare(simulation("\"instructions\": 1750000", ""),
                                            "2,000,000 cpu_core/instructions/u (75.00%)\n"
                                            "1,000,000 cpu_atom/instructions:u/ (25.00%)\n"
                                            "500 cpu_atom/cycles/\n",
                                            NULL);
    assert_int_equal(rows->rows.count, 2);
    assert_int_equal(rows->rows.items->measured.value, 1750000);
    assert_verdict(rows->rows.items, VERDICT_AGREES);
}

TEST(the_lines_of_three_kinds_of_core_and_of_arms_are_weighted_too) {
    static const char *const texts[] = {"2,000,000 cpu_core/instructions/u (50.00%)\n"
                                        "1,000,000 cpu_atom/instructions/u (25.00%)\n"
                                        "2,000,000 cpu_lowpower/instructions/u (25.00%)\n",
                                        "1,000,000 armv8_cortex_a55/instructions/u (25.00%)\n"
                                        "2,000,000 armv8_cortex_a76/instructions/u (75.00%)\n"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        const struct comparison *rows =
            compare(simulation("\"instructions\": 1750000", ""), texts[i], NULL);
        assert_int_equal(rows->rows.count, 1);
        assert_int_equal(llround(rows->rows.items->measured.value), 1750000);
    }
}

#define HIERARCHY                                                                                  \
    "\"instructions\": 90000000, \"loads\": 20000000, \"stores\": 5000000,"                        \
    "\"l1d.misses\": 120000, \"l1d.read_misses\": 100000, \"l2.reads\": 100000,"                   \
    "\"l2.misses\": 45000, \"l2.read_misses\": 40000, \"l3.reads\": 40000, \"l3.misses\": 12000,"  \
    "\"l3.read_misses\": 10000, \"dtlb.misses\": 8000, \"stlb.misses\": 3000"

static const struct comparison_row *judged(const char *line, const char *cpu) {
    return compare(simulation(HIERARCHY, ""), line, cpu)->rows.items;
}

TEST(perfs_own_names_get_verdicts) {
    static const struct {
        const char *cpu, *event;
        double count;
    } cases[] = {
        {"skylake", "mem_load_retired.l1_hit", 20000000 - 100000},
        {"skylake", "mem_load_retired.l2_hit", 100000 - 40000},
        {"golden-cove", "mem_load_retired.l2_miss", 40000},
        {"tiger-lake", "mem_load_retired.l3_hit", 40000 - 10000},
        {"broadwell", "mem_load_uops_retired.l2_hit", 100000 - 40000},
        {"skylake", "l2_rqsts.miss", 45000},
        {"lion-cove", "longest_lat_cache.miss", 12000},
        {"golden-cove", "dtlb_load_misses.walk_completed", 3000},
        {"zen4", "ex_ret_instr", 90000000},
        {"zen4", "ls_dispatch.ld_dispatch", 20000000},
        {"zen2", "ls_dispatch.store_dispatch", 5000000},
        {"zen2", "ls_dc_accesses", 20000000 + 5000000},
        {"zen5", "ls_any_fills_from_sys.all", 120000},
        {"zen3", "l1_dtlb_misses", 8000},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char line[128];
        snprintf(line, sizeof line, "%.0f %s:u\n", cases[i].count, cases[i].event);
        const struct comparison_row *row = judged(line, cases[i].cpu);
        assert_verdict(row, VERDICT_AGREES);
        assert_int_equal(row->simulated, cases[i].count);
        snprintf(line, sizeof line, "%.0f %s:u\n", 2 * cases[i].count, cases[i].event);
        row = judged(line, NULL);
        assert_verdict(row, VERDICT_DIVERGES);
    }
}

TEST(hits_may_fall_short_by_the_loads_that_waited_for_a_line) {
    const struct comparison_row *row = judged("18000000 mem_load_retired.l1_hit:u\n", "skylake");
    assert_verdict(row, VERDICT_INCONCLUSIVE);
    assert_contains(row->reason, "fb_hit");
    row = judged("9000000 mem_load_retired.l1_hit:u\n", "skylake"); // over 64 for each fill
    assert_verdict(row, VERDICT_DIVERGES);
}

TEST(a_count_of_zero_decides_nothing) {
    const struct comparison_row *row = judged("0 L1-dcache-load-misses:u\n", "zen3");
    assert_verdict(row, VERDICT_INCONCLUSIVE);
    assert_contains(row->reason, "hypervisor");
    row = judged("1 L1-dcache-load-misses:u\n", "zen3");
    assert_verdict(row, VERDICT_DIVERGES);
}

TEST(zens_tlb_may_miss_less_than_the_model_but_not_more) {
    const struct comparison_row *row = judged("2000 l1_dtlb_misses:u\n", "zen3");
    assert_verdict(row, VERDICT_INCONCLUSIVE);
    assert_contains(row->reason, "coalesce");
    row = judged("2000 dTLB-load-misses:u\n", "arm");
    assert_verdict(row, VERDICT_DIVERGES);
}

static const struct comparison_row *scaled(double count, int percent, int milliseconds) {
    char text[128];
    snprintf(text, sizeof text, "%.0f L1-dcache-load-misses:u (%d.00%%)\n%d.00 msec task-clock\n",
             count, percent, milliseconds);
    return judged(text, "zen3");
}

TEST(a_scaled_counts_interval_grows_as_its_share_falls) {
    // Of 1,000 ticks, 500 were counted: 1.96 * sqrt(0.5 / 500). And 100: 1.96 * sqrt(0.9 / 100).
    assert_float_equal(scaled(120000, 50, 4000)->measured.high / 120000, 1.062, 0.001);
    assert_float_equal(scaled(120000, 10, 4000)->measured.high / 120000, 1.186, 0.001);
    static const struct {
        double count;
        int percent, milliseconds;
        enum verdict verdict;
    } cases[] = {{132000, 100, 4000, VERDICT_DIVERGES},
                 {132000, 10, 4000, VERDICT_INCONCLUSIVE},
                 {120000, 10, 4000, VERDICT_INCONCLUSIVE},
                 {120000, 50, 60000, VERDICT_AGREES},
                 {240000, 10, 4000, VERDICT_DIVERGES}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct comparison_row *row =
            scaled(cases[i].count, cases[i].percent, cases[i].milliseconds);
        assert_verdict(row, cases[i].verdict);
    }
}

#define UNWRITTEN "\"l1d.misses\": 1000000, \"l2.misses\": 1000000"

TEST(an_effect_explains_a_row_unless_it_breaks_another) {
    const char *tried =
        ", \"what_if\": {\"zero-page\": {\"l1d.misses\": 5000, \"l2.misses\": 2000},"
        "\"prefetch\": {\"l1d.misses\": 9, \"l1d.prefetches\": 999991, \"l2.misses\": 700000}}";
    const struct comparison_row *row =
        compare(simulation(UNWRITTEN, tried), "2050 cache-misses:u\n", "zen3")->rows.items;
    assert_verdict(row, VERDICT_EXPLAINED);
    assert_string_equal(row->effect, "zero-page");
    assert_int_equal(row->adjusted, 2000);
    assert_contains(last.out, "consistent with");

    const char *both = "2050 cache-misses:u\n1000000 L1-dcache-load-misses:u\n";
    row = compare(simulation(UNWRITTEN, tried), both, "zen3")->rows.items;
    assert_verdict(row, VERDICT_DIVERGES);
    assert_contains(row->reason, "zero-page gives 2,000 but breaks L1-dcache-load-misses");

    // This CPU's L1 event counts prefetches too, so prefetching leaves it whole.
    both = "700000 cache-misses:u\n1000000 L1-dcache-load-misses:u\n";
    assert_string_equal(compare(simulation(UNWRITTEN, tried), both, "zen3")->rows.items->effect,
                        "prefetch");

    row = compare(simulation(UNWRITTEN, tried), "3000 cache-misses:u\n", "zen3")->rows.items;
    assert_verdict(row, VERDICT_DIVERGES);
    assert_contains(row->reason, "likely cause: the zero page");
}

TEST(what_an_event_cannot_show_is_not_claimed) {
    const struct comparison *rows = compare(
        simulation(
            "\"loads\": 1000000, \"rep_loads\": 500000, \"stlb.misses\": 9000, \"instructions\": 5",
            ""),
        "1000000 L1-dcache-loads:u\n4000 dTLB-load-misses:u\n9999 instructions:k\n"
        "<not counted> LLC-loads:u\n7 cycles:u\n",
        "skylake");
    assert_verdict(row_named(rows, "L1-dcache-loads"), VERDICT_INCONCLUSIVE);
    assert_verdict(row_named(rows, "dTLB"), VERDICT_INCONCLUSIVE);
    assert_verdict(row_named(rows, "instructions"), VERDICT_MEASURED_ONLY);
    assert_verdict(row_named(rows, "cycles"), VERDICT_MEASURED_ONLY);
    assert_verdict(row_named(rows, "LLC"), VERDICT_UNAVAILABLE);
    assert_true(isnan(row_named(rows, "LLC")->measured.value));
    assert_status(last, 1); // nothing was compared
}

static const char *count_of(const char *argument, int status, const char *region) {
    static char text[512];
    snprintf(text, sizeof text,
             "{\"format\": \"cachecheck\", \"version\": 1, \"command\": [\"/lab/sum\", \"%s\"], "
             "\"exit\": %d,"
             "\"measured\": {\"cpu\": \"golden-cove\", \"region\": %s, \"events\": [{\"name\": "
             "\"L1-dcache-load-misses:u\","
             "\"evidence\": \"pmu\", \"status\": \"counted\", \"value\": 6400000}]}}",
             argument, status, region);
    return text;
}

TEST(a_saved_count_is_read_by_its_own_cpu) {
    const struct comparison_row *row =
        compare(simulation(BY_ROWS, ""), count_of("rows", 0, "null"), NULL)->rows.items;
    assert_string_equal(row->metric, "l1d.read_misses");
    assert_verdict(row, VERDICT_AGREES);
    row = compare(simulation(BY_ROWS, ""), count_of("rows", 3, "null"), NULL)->rows.items;
    assert_verdict(row, VERDICT_INCONCLUSIVE);
}

TEST(other_programs_and_regions_are_refused_but_perfs_command_only_warns) {
    compare(simulation(BY_ROWS, ""), count_of("columns", 0, "null"), NULL);
    assert_status(last, 125);
    assert_contains(last.err, "different programs");
    compare(simulation(BY_ROWS, ""), count_of("rows", 0, "\"kernel\""), NULL);
    assert_status(last, 125);
    assert_contains(last.err, "different regions");
    compare(simulation(BY_ROWS, ""),
            "Performance counter stats for 'a.out':\n3504983954 instructions:u\n", NULL);
    assert_status(last, 0);
    assert_contains(last.err, "warning");
}

TEST(the_plot_has_a_line_for_each_row) {
    if (!is_installed("gnuplot"))
        skip_because("gnuplot is not installed");
    const char *plot = scratch_path("check.svg");
    last = cachecheck("compare", "--cpu", "zen3", "--plot", plot, simulation(BY_ROWS, ""),
                      scratch_file("perf.txt", published));
    assert_status(last, 0);
    assert_contains(file_content(plot), "l1-dcache-loads:u");
    assert_contains(file_content(plot), "cache-misses:u");
}
