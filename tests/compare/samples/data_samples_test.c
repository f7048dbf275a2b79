// Samples with data addresses, made up for a profile whose layout is known.
#include "cli/compare/verdicts.h"
#include "compare/rows.h"
#include "compare/samples/samples.h"
#include "counters/measurement/measurement_json.h"
#include "profile/naming/layout.h"
#include "profile/views/view.h"
#include "support/results.h"

#include <math.h>

enum {
    UNKNOWN,
    TABLE,
    FIRST,
    SECOND,
    PROGRAM_FILE
};

// Sites, whose addresses in the file are the same numbers.
enum {
    READS_TABLE,
    READS_FIRST,
    READS_SECOND,
    READS_BOTH,
    NEVER_MISSES,
    ALLOCATOR,
    SITES
};

enum {
    LOADED_AT = 0x10000,
    IN_TABLE = 0x11000,
    IN_FIRST = 0x50000,
    IN_BOTH = 0x51000,
    IN_NONE = 0x52000,
};

static const char program[] = "/nowhere/program";
static struct profile *profile;
static struct measurement measurement;
static struct comparison comparison;

AFTER_EACH_TEST {
    profile_delete(profile);
    profile = NULL;
    measurement_free(&measurement);
    comparison_free(&comparison);
}

static void add_object(enum data_kind kind, const char *name, uint64_t start, uint64_t length) {
    vector_push(&profile->spans,
                (struct profile_span){start, length, (uint32_t)profile->objects.count});
    vector_push(&profile->objects, (struct profile_object){kind, profile_intern(profile, name),
                                                           profile_intern(profile, program)});
}

static void add_use(uint32_t site, uint32_t object, uint64_t l1_misses, uint64_t l2_misses) {
    struct counts counts = {{0}};
    counts.of[METRIC_CACHE(LEVEL_L1D, CACHE_READ_MISSES)] = l1_misses;
    counts.of[METRIC_CACHE(LEVEL_L2, CACHE_READ_MISSES)] = l2_misses;
    vector_push(&profile->uses,
                (struct profile_use){site, object, tally_intern(&profile->tallies, &counts)});
    uint32_t *tally = &profile->sites.items[site].tally;
    *tally = tally_plus(&profile->tallies, *tally, &counts);
    for (unsigned metric = 0; metric < METRIC_COUNT; metric++) {
        profile->totals.of[metric] += counts.of[metric];
        profile->has[metric] = true;
    }
}

static void make_profile(void) {
    profile = profile_new();
    profile->simulated = profile->why = true;
    profile->machine = machine_generic();
    vector_push(&profile->modules, (struct profile_module){profile_intern(profile, program)});
    vector_push(&profile->placements, (struct profile_placement){0, LOADED_AT});
    vector_push(&profile->functions, (struct profile_function){profile_intern(profile, "main")});
    vector_push(&profile->threads, (struct profile_thread){0});
    for (uint64_t site = 0; site < SITES; site++)
        vector_push(&profile->sites, (struct profile_site){site});
    add_object(DATA_UNKNOWN, "[unknown]", 0, 1);
    add_object(DATA_VARIABLE, "table", IN_TABLE, 0x1000);
    add_object(DATA_HEAP, "first", IN_FIRST, 0x2000);
    add_object(DATA_HEAP, "second", IN_BOTH, 0x1000);
    add_object(DATA_FILE, program, LOADED_AT, 0x4000);
    add_use(READS_TABLE, TABLE, 500000, 100000);
    add_use(READS_FIRST, FIRST, 300000, 300000);
    add_use(READS_SECOND, SECOND, 200000, 0);
    add_use(READS_BOTH, FIRST, 1, 0);
    add_use(READS_BOTH, SECOND, 1, 0);
    add_use(ALLOCATOR, UNKNOWN, 1, 0);
}

static uint32_t found(struct measured_access access) {
    struct data_layout *layout = data_layout_new(profile);
    uint32_t object = data_layout_find(layout, access);
    data_layout_delete(layout);
    return object;
}

#define FOUND(...) found((struct measured_access){__VA_ARGS__})

TEST(an_address_gives_an_object_only_if_the_evidence_leaves_one) {
    make_profile();
    assert_int_equal(FOUND(NEVER_MISSES, IN_TABLE + 0xfff), TABLE);
    assert_int_equal(FOUND(NEVER_MISSES, IN_TABLE + 0x1000), PROGRAM_FILE);
    assert_int_equal(FOUND(NEVER_MISSES, IN_FIRST), FIRST);
    assert_int_equal(FOUND(READS_FIRST, IN_BOTH), FIRST);
    assert_int_equal(FOUND(READS_SECOND, IN_BOTH), SECOND);
    assert_int_equal(FOUND(READS_BOTH, IN_BOTH), NO_OBJECT);
    assert_int_equal(FOUND(NEVER_MISSES, IN_BOTH), NO_OBJECT);
    assert_int_equal(FOUND(READS_FIRST, IN_NONE), NO_OBJECT);
    assert_int_equal(FOUND(ALLOCATOR, IN_FIRST), NO_OBJECT);
    vector_free(&profile->spans);
    assert_int_equal(FOUND(READS_TABLE, IN_TABLE), NO_OBJECT);
}

TEST(with_threads_a_block_must_be_one_that_the_instruction_used) {
    make_profile();
    vector_push(&profile->threads, (struct profile_thread){0});
    assert_int_equal(FOUND(READS_SECOND, IN_FIRST), NO_OBJECT);
    assert_int_equal(FOUND(READS_FIRST, IN_FIRST), FIRST);
    assert_int_equal(FOUND(READS_FIRST, IN_TABLE), TABLE);
}

TEST(at_other_addresses_only_variables_are_found) {
    make_profile();
    uint64_t moved = 0x7000000;
    assert_int_equal(FOUND(READS_TABLE, IN_TABLE + moved, true, LOADED_AT + moved), TABLE);
    assert_int_equal(FOUND(READS_TABLE, IN_TABLE, true, LOADED_AT + moved), NO_OBJECT);
    assert_int_equal(FOUND(READS_TABLE, IN_TABLE, true, 0), NO_OBJECT);
    assert_int_equal(FOUND(READS_FIRST, IN_FIRST, true, LOADED_AT + READS_FIRST), NO_OBJECT);
}

static void begin_event(const char *name) {
    make_profile();
    measurement_module(&measurement, program);
    vector_push(&measurement.sampled,
                (struct sampled_event){string_copy(name), .precision = 2, .fixed_addresses = true});
}

// Each stands for 10 events.
static void add_samples(uint64_t count, uint32_t site, uint64_t address, enum data_source source) {
    struct sampled_event *event = measurement.sampled.items;
    struct sampled_frame place = {0, site};
    vector_push(&event->stacks,
                (struct sampled_stack){count, 10 * count, 1, memory_copy(&place, 1, sizeof place)});
    for (uint64_t i = 0; i < count; i++)
        vector_push(&event->accesses,
                    (struct sampled_access){place, LOADED_AT + site, address, 100, source});
    event->samples += count;
    event->events += 10 * count;
}

// By way of JSON, as in `compare`.
static void judge_samples(void) {
    struct error error;
    json_t *json = measurement_to_json(&measurement);
    measurement_free(&measurement);
    assert_succeeds(measurement_from_json(json, &measurement, &error), &error);
    json_decref(json);
    profile_add_samples(profile, &measurement, &(struct naming){0});
    struct sides sides = {profile, &(struct what_if){0}, &measurement, cpu_find("skylake", &error)};
    compare_samples(&sides, &comparison);
}

static const struct comparison_row *data_row(const char *name, const char *metric) {
    vector_each (row, &comparison.rows)
        if (row->place == PLACE_DATA && !strcmp(row->name, name) &&
            !strcmp(row->metric ? row->metric : "", metric))
            return row;
    return NULL;
}

TEST(a_miss_event_is_judged_by_object) {
    begin_event("mem_load_retired.l1_miss:u");
    add_samples(50000, READS_TABLE, IN_TABLE, SOURCE_UNKNOWN);
    add_samples(10000, READS_FIRST, IN_BOTH, SOURCE_UNKNOWN);
    add_samples(20000, READS_SECOND, IN_BOTH, SOURCE_UNKNOWN);
    judge_samples();
    assert_verdict(data_row("table", "l1d.read_misses"), VERDICT_AGREES);
    assert_verdict(data_row("second", "l1d.read_misses"), VERDICT_AGREES);
    assert_verdict(data_row("first", "l1d.read_misses"), VERDICT_DIVERGES);
    assert_int_equal(lround(data_row("first", "l1d.read_misses")->measured.value), 100000);
    assert_null(data_row("[unknown]", ""));
}

TEST(samples_without_an_object_withhold_a_verdict_and_still_add_up) {
    begin_event("mem_load_retired.l1_miss:u");
    add_samples(50000, READS_TABLE, IN_TABLE, SOURCE_UNKNOWN);
    add_samples(10000, READS_FIRST, IN_BOTH, SOURCE_UNKNOWN);
    add_samples(20000, READS_BOTH, IN_BOTH, SOURCE_UNKNOWN);
    judge_samples();
    assert_verdict(data_row("table", "l1d.read_misses"), VERDICT_AGREES);
    assert_verdict(data_row("first", "l1d.read_misses"), VERDICT_INCONCLUSIVE);
    assert_null(data_row("second", "l1d.read_misses"));
    assert_true(data_row("[unknown]", "")->measured.value == 0.25);

    assert_true(view_has(profile, VIEW_DATA, QUANTITY_FIRST_SAMPLED));
    struct view view;
    view_build(&view, profile, VIEW_DATA, QUANTITY_FIRST_SAMPLED);
    assert_int_equal(view.rows.items[0].weight, 50000);
    assert_int_equal(view.rows.items[1].weight, 20000);
    assert_int_equal(view.rows.items[2].weight, 10000);
    view_free(&view);
}

TEST(a_module_in_another_place_leaves_only_the_variables) {
    begin_event("mem_load_retired.l1_miss:u");
    add_samples(50000, READS_TABLE, IN_TABLE + 0x1000, SOURCE_UNKNOWN);
    add_samples(30000, READS_FIRST, IN_FIRST, SOURCE_UNKNOWN);
    vector_each (access, &measurement.sampled.items[0].accesses)
        access->instruction += 0x1000;
    judge_samples();
    assert_verdict(data_row("table", "l1d.read_misses"), VERDICT_AGREES);
    assert_null(data_row("first", "l1d.read_misses"));
    assert_contains(data_row("[unknown]", "")->reason, "other addresses");
}

static void add_loads(void) {
    add_samples(4000, READS_TABLE, IN_TABLE, SOURCE_L2);
    add_samples(1000, READS_TABLE, IN_TABLE, SOURCE_L3);
    add_samples(3000, READS_FIRST, IN_FIRST, SOURCE_MEMORY);
    add_samples(2000, READS_SECOND, IN_BOTH, SOURCE_L2);
    add_samples(6000, READS_SECOND, IN_BOTH, SOURCE_FILL_BUFFER);
}

TEST(loads_with_a_source_are_judged_at_each_level) {
    begin_event("ibs_op/cnt_ctl=1/");
    add_loads();
    judge_samples();
    assert_true(data_row("second", "l1d.read_misses")->measured.value == 0.2);
    assert_true(data_row("first", "l2.read_misses")->measured.value == 0.75);
    vector_each (row, &comparison.rows)
        if (row->metric)
            assert_verdict(row, VERDICT_AGREES);

    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    print_comparison(out, &comparison);
    fclose(out);
    assert_fits_80_columns(text);
    assert_contains(unwrapped(text), "served by L2 80%, L3 20%; mean latency 100 cycles");
    assert_contains(unwrapped(text), "data: first 75.0% 75.0%");
    free(text);
}

TEST(ibs_by_cycles_proves_no_divergence) {
    begin_event("ibs_op//");
    add_loads();
    add_samples(4000, READS_SECOND, IN_BOTH, SOURCE_L3);
    judge_samples();
    assert_verdict(data_row("second", "l2.read_misses"), VERDICT_INCONCLUSIVE);
}

TEST(a_latency_threshold_rules_out_the_levels_that_it_hides) {
    begin_event("cpu/mem-loads,ldlat=30/P");
    add_loads();
    add_samples(4000, READS_SECOND, IN_BOTH, SOURCE_L3);
    judge_samples();
    assert_null(data_row("table", "l1d.read_misses"));
    assert_verdict(data_row("second", "l2.read_misses"), VERDICT_DIVERGES);
}

TEST(the_kernels_data_sources_are_decoded) {
    enum {
        LOAD = 2,
        STORE = 4,
        HIT = 2 << 5,
        MISS = 4 << 5
    };
    static const struct {
        uint64_t word;
        enum data_source source;
    } cases[] = {
        {LOAD | HIT | 0x08 << 5, SOURCE_L1},
        {LOAD | HIT | 0x10 << 5 | 0xcULL << 33, SOURCE_FILL_BUFFER},
        {LOAD | HIT | 0x20 << 5 | 2ULL << 33, SOURCE_L2},
        {LOAD | HIT | 0x20 << 5 | 2ULL << 33 | 2ULL << 38, SOURCE_L3}, // a peer's L2
        {LOAD | HIT | 0x100 << 5 | 3ULL << 33, SOURCE_MEMORY},         // remote, numbered L3
        {LOAD | 0xdULL << 33, SOURCE_MEMORY},
        {LOAD | MISS | 3ULL << 33, SOURCE_MEMORY},
        {LOAD | MISS | 0x08 << 5, SOURCE_UNKNOWN},
        {STORE | HIT | 0x08 << 5, SOURCE_UNKNOWN},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(data_source_decode(cases[i].word), cases[i].source);
}
