// `cachecheck compare` on `perf script` output, beside a simulation that is written out here.
#include "compare/rows.h"
#include "profile/file/result.h"
#include "support/results.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define MISS "mem_load_retired.l1_miss:upp"

enum {
    PERIOD = 100,
    WALK = 0x1200, // the functions' addresses; each has loads 0x10 and 0x20 further on
    SCAN = 0x1300,
    TABLE = 0x4000,
};

static const uint64_t loaded_at = 0x55d123456000, simulated_at = 0x555555554000;
static FILE *text;
static struct run last;

static void add_load(struct profile *profile, uint32_t offset, uint32_t line, uint64_t misses) {
    struct counts counts = {{[METRIC_INSTRUCTIONS] = misses}};
    unsigned metric = METRIC_CACHE(LEVEL_L1D, CACHE_READ_MISSES);
    counts.of[metric] = misses;
    profile->totals.of[metric] += misses;
    profile->has[metric] = profile->has[METRIC_INSTRUCTIONS] = true;
    uint32_t function = (uint32_t)profile->functions.count - 1;
    uint32_t tally = tally_intern(&profile->tallies, &counts);
    vector_push(&profile->uses,
                (struct profile_use){(uint32_t)profile->sites.count, .object = 1, .tally = tally});
    vector_push(&profile->sites,
                (struct profile_site){profile->functions.items[function].address + offset, function,
                                      0, 1, line, tally});
}

static void add_function(struct profile *profile, const char *name, uint64_t address) {
    vector_push(&profile->functions,
                (struct profile_function){profile_intern(profile, name), 0, 1, address});
}

// Of a million misses, all on `table`, walk has 40% at each of lines 10 and 11, and scan 20% at 20.
static const char *simulation(void) {
    struct profile *profile = profile_new();
    profile->simulated = profile->why = true;
    profile->machine = machine_generic();
    uint32_t path = profile_intern(profile, "/gone/sum");
    vector_push(&profile->modules, (struct profile_module){path, 0});
    vector_push(&profile->placements, (struct profile_placement){0, simulated_at});
    vector_push(&profile->files, (struct profile_file){profile_intern(profile, "/gone/sum.c"), 0});
    vector_push(&profile->objects,
                (struct profile_object){.name = profile_intern(profile, "[unknown]")});
    vector_push(
        &profile->objects,
        (struct profile_object){DATA_VARIABLE, profile_intern(profile, "table"), .module = path});
    vector_push(&profile->spans, (struct profile_span){simulated_at + TABLE, 0x100, 1});
    add_function(profile, "long grid::walk<long>(int) const", WALK);
    add_load(profile, 0x10, 10, 400000);
    add_load(profile, 0x20, 11, 400000);
    add_function(profile, "scan", SCAN);
    add_load(profile, 0x10, 20, 200000);
    json_t *result = result_new(NULL, (struct ending){0}, true);
    assert_true(result_save(result, profile, scratch_path("simulated.json"), &(struct error){0}));
    json_decref(result);
    profile_delete(profile);
    return scratch_path("simulated.json");
}

// `place` has the symbol, the module and whatever follows. A period of 0 is left out.
static void add(int count, int period, uint64_t address, const char *place) {
    text = text ?: fopen(scratch_path("perf.txt"), "we");
    assert_non_null(text);
    for (int i = 0; i < count; i++)
        fprintf(text, "sum 4711 100.000001: %10.0d " MISS ":  %16" PRIx64 " %s\n", period,
                loaded_at + address, place);
}

static void add_walk(int count, int period) {
    add(count / 2, period, WALK + 0x10, "grid::walk<long>+0x10 (/there/sum)");
    add(count / 2, period, WALK + 0x20, "grid::walk<long>+0x20 (/there/sum)");
}

static const struct comparison *compare(void) {
    fclose(text);
    text = NULL;
    const char *out = scratch_path("out.json");
    last = cachecheck("compare", "-o", out, simulation(), scratch_path("perf.txt"));
    assert_status(last, 0);
    assert_fits_80_columns(last.out);
    return rows_load(out);
}

static size_t rows_of(const struct comparison *comparison, enum place_kind place) {
    size_t count = 0;
    vector_each (row, &comparison->rows)
        count += row->place == place;
    return count;
}

TEST(samples_are_judged_by_function_and_line) {
    add_walk(8000, PERIOD);
    add(1000, PERIOD, SCAN + 0x10, "scan+0x10 (/there/sum)");
    const struct comparison *rows = compare();
    assert_verdict(row_named(rows, "long grid::walk"), VERDICT_AGREES);
    assert_verdict(row_named(rows, "sum.c:10"), VERDICT_AGREES);
    assert_verdict(row_named(rows, "scan"), VERDICT_DIVERGES);
    assert_verdict(row_named(rows, "sum.c:20"), VERDICT_DIVERGES);
    assert_int_equal(llround(row_named(rows, "scan")->measured.value), 1000 * PERIOD);
    assert_int_equal(row_named(rows, "scan")->evidence, EVIDENCE_IMPORTED);
    const char *csv = report_of("--format", "csv", scratch_path("out.json"));
    assert_int_equal(csv_sum(csv, "scan", "samples." MISS), 1000);

    struct run again = cachecheck("compare", simulation(), scratch_path("out.json"));
    assert_status(again, 125);
    again = cachecheck("compare", scratch_path("out.json"), scratch_path("perf.txt"));
    assert_string_equal(again.out, last.out);
}

TEST(samples_are_weighted_by_their_periods) {
    add_walk(8000, PERIOD);
    add(20000, PERIOD / 10, SCAN + 0x10, "scan+0x10 (/there/sum)");
    const struct comparison *rows = compare();
    assert_true(fabs(row_named(rows, "scan")->measured.value - 200000) < PERIOD);
    assert_int_equal(comparison_count(rows, VERDICT_DIVERGES), 0);
    assert_int_equal(
        csv_sum(report_of("--format", "csv", scratch_path("out.json")), "scan", "samples." MISS),
        20000);
}

TEST(without_periods_only_shares_are_compared) {
    add_walk(500, 0);
    add(500, 0, SCAN + 0x10, "scan+0x10 (/there/sum)");
    add(300, 0, 0, "clear_page+0x7 ([kernel.kallsyms])");
    const struct comparison_row *row = row_named(compare(), "scan");
    assert_true(row->is_share && fabs(row->simulated - 0.2) < 1e-9);
    assert_true(fabs(row->measured.value - 0.5) < 1e-9);
    assert_verdict(row, VERDICT_DIVERGES);
}

TEST(a_rebuilt_program_is_judged_by_function_only) {
    add(4000, PERIOD, 0x1420, "grid::walk<long>+0x20 (/there/sum)"); // on a load, by chance
    add(4000, PERIOD, 0x1437, "grid::walk<long>+0x37 (/there/sum)");
    add(2000, PERIOD, 0x1513, "scan+0x13 (/there/sum)");
    const struct comparison *rows = compare();
    assert_verdict(row_named(rows, "long grid::walk"), VERDICT_AGREES);
    assert_int_equal(rows_of(rows, PLACE_LINE), 0);
    assert_contains(last.err, "another build");
}

TEST(source_lines_stand_in_for_offsets) {
    add(6000, PERIOD, 0x1433, "_ZNK4grid4walkIlEET_i (/there/sum)\n  sum.c:10");
    add(2000, PERIOD, 0x1437, "_ZNK4grid4walkIlEET_i (/there/sum)\n  sum.c:11");
    add(2000, PERIOD, 0x1513, "scan (/there/sum)\n  sum.c:20");
    const struct comparison *rows = compare();
    assert_verdict(row_named(rows, "long grid::walk"), VERDICT_AGREES);
    assert_verdict(row_named(rows, "sum.c:10"), VERDICT_DIVERGES);
    assert_int_equal(llround(row_named(rows, "sum.c:11")->measured.value), 2000 * PERIOD);
}

TEST(addresses_stand_in_for_offsets) {
    add(4000, PERIOD, WALK + 0x10, "grid::walk<long>(int) const (/there/a.out)");
    add(4000, PERIOD, WALK + 0x20, "grid::walk<long>(int) const (/there/a.out)");
    add(2000, PERIOD, SCAN + 0x10, "an_alias (/there/a.out)");
    const struct comparison *rows = compare();
    assert_verdict(row_named(rows, "sum.c:11"), VERDICT_AGREES);
    assert_int_equal(llround(row_named(rows, "scan")->measured.value), 2000 * PERIOD);
    assert_contains(last.err, "is taken for the simulated '/gone/sum'");
}

TEST(what_matches_nothing_makes_no_divergence) {
    add_walk(8000, PERIOD);
    add(2000, PERIOD, 0x9999, "[unknown] ([unknown])");
    add(2000, PERIOD, SCAN + 0x10, "clear_page+0x7 ([kernel.kallsyms])");
    const struct comparison *rows = compare();
    assert_verdict(row_named(rows, "scan"), VERDICT_INCONCLUSIVE);
    assert_verdict(row_named(rows, "clear_page"), VERDICT_MEASURED_ONLY);
    assert_int_equal(comparison_count(rows, VERDICT_DIVERGES), 0);
    assert_contains(last.err, "17% of the samples");
}

static void add_accesses(int count, uint64_t address, const char *place) {
    text = text ?: fopen(scratch_path("perf.txt"), "we");
    assert_non_null(text);
    fprintf(text,
            "sum 4711 1.000000: PERF_RECORD_MMAP2 4711/4711: [%#" PRIx64
            "(0x1000) @ 0x1000 08:01 93 0]: r-xp /there/sum\n",
            loaded_at + 0x1000);
    for (int i = 0; i < count; i++)
        fprintf(text,
                "sum 4711 100.000001: 1 memory: %16" PRIx64 "     10450100442 |OP LOAD|LVL L2 "
                "hit|SNP None|TLB L2 miss|LCK No|BLK  N/A              40%s\n",
                address, place);
}

TEST(addresses_go_to_variables_wherever_the_program_was_loaded) {
    add_accesses(50, loaded_at + TABLE + 8, "     55d123457210 grid::walk<long>+0x10 (/there/sum)");
    add_accesses(25, loaded_at + TABLE, "\n\t            1310 scan+0x10 (/there/sum)\n");
    add_accesses(25, simulated_at + TABLE, "     55d123457310 scan+0x10 (/there/sum)");
    const struct comparison_row *row = row_named(compare(), "table");
    assert_true(row->place == PLACE_DATA && fabs(row->measured.value - 0.75) < 1e-9);
    assert_contains(row->reason, "mean latency 40 cycles");
    const char *csv =
        report_of("--by", "data", "--sort", "samples", "--format", "csv", scratch_path("out.json"));
    assert_int_equal(csv_sum(csv, "table", "samples.memory"), 75);
}
