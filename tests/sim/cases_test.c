// Small inputs whose counts are derived by hand.
#include "sim/rig.h"
#include "support/tool.h"

static const struct sim_options PLAIN = {0}, WHY = {.why = true};

static struct metrics after_lines(const char *settings, const char *digits) {
    struct rig rig = rig_start(settings, WHY);
    for (; *digits; digits++)
        rig_load(&rig, 64 * (*digits - '0'));
    return rig_totals(&rig);
}

static struct metrics after_sweeps(const char *settings, enum access_kind kind, uint64_t bytes,
                                   int passes) {
    struct rig rig = rig_start(settings, PLAIN);
    while (passes--)
        for (uint64_t address = 0; address < bytes; address += 64)
            rig_access(&rig, kind, address, 8);
    return rig_totals(&rig);
}

TEST(addresses_have_64_bits_and_0_is_one_of_them) {
    struct rig rig = rig_start("", PLAIN);
    rig_access(&rig, ACCESS_LOAD, 0xf, 1);
    rig_access(&rig, ACCESS_LOAD, 0x10000000f, 1);
    rig_access(&rig, ACCESS_LOAD, 0x800000000000000f, 1);
    rig_access(&rig, ACCESS_LOAD, UINT64_MAX, 1);
    struct metrics totals = rig_totals(&rig);
    assert_int_equal(L1D(totals, MISSES), 4);
    assert_int_equal(L3(totals, MISSES), 4);
}

// Each holds exactly as much as it says: a second pass hits, and one more line evicts.
TEST(geometries_need_no_power_of_two) {
    const char *odd = "l1d.size=48K,l1d.ways=12,l3.size=37486592,l3.ways=11";
    assert_int_equal(L1D(after_sweeps(odd, ACCESS_LOAD, 48 << 10, 2), MISSES), 768);
    assert_int_equal(L1D(after_sweeps(odd, ACCESS_LOAD, (48 << 10) + 64, 2), MISSES), 769 + 13);
    assert_int_equal(L3(after_sweeps(odd, ACCESS_LOAD, 37486592, 2), MISSES), 585728);
    assert_int_equal(L3(after_sweeps(odd, ACCESS_LOAD, 37486592 + 64, 1), EVICTIONS), 1);
    enum metric walks = METRIC_TLB(LEVEL_STLB, TLB_MISSES);
    assert_int_equal(after_sweeps("", ACCESS_LOAD, 1536 * 4096, 2).count[walks], 1536);
    assert_int_equal(after_sweeps("", ACCESS_LOAD, 1537 * 4096, 2).count[walks], 1537 + 13);
    assert_int_equal(after_sweeps("memory.page=2M", ACCESS_LOAD, 6 << 20, 2).count[walks], 3);
}

TEST(a_split_load_is_one_load_and_two_lookups) {
    struct rig rig = rig_start("", PLAIN);
    rig_load(&rig, 60);
    struct metrics totals = rig_totals(&rig);
    assert_int_equal(totals.count[METRIC_LOADS], 1);
    assert_int_equal(totals.count[METRIC_SPLITS], 1);
    assert_int_equal(L1D(totals, ACCESSES), 2);
    assert_int_equal(L1D(totals, MISSES), 2);
    assert_int_equal(totals.count[METRIC_TLB(LEVEL_DTLB, TLB_ACCESSES)], 1);
}

TEST(fifo_shows_beladys_anomaly_and_lru_does_not) {
    const char *lines = "123412512345";
    assert_int_equal(L1D(after_lines("l1d.size=192,l1d.ways=full,l1d.policy=fifo", lines), MISSES),
                     9);
    assert_int_equal(L1D(after_lines("l1d.size=256,l1d.ways=full,l1d.policy=fifo", lines), MISSES),
                     10);
    assert_int_equal(L1D(after_lines("l1d.size=192,l1d.ways=full", lines), MISSES), 10);
    assert_int_equal(L1D(after_lines("l1d.size=256,l1d.ways=full", lines), MISSES), 8);
}

// After 0 1 2 3 0, line 4 replaces 1 under LRU, 2 under the tree, 0 under NRU, and 1 under SRRIP.
// Lines 5 to 7 then replace 2, 3 and 4 under SRRIP, where LRU loses 0.
TEST(each_policy_chooses_its_own_victim) {
    static const struct {
        const char *policy, *lines;
        uint64_t misses;
    } CASES[] = {{"lru", "012304023", 5},    {"lru", "0123041", 6},   {"plru", "012304013", 5},
                 {"plru", "0123042", 6},     {"nru", "012304123", 5}, {"nru", "0123040", 6},
                 {"srrip", "0123045670", 8}, {"lru", "0123045670", 9}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        char *settings = string_format("l1d.size=256,l1d.ways=4,l1d.policy=%s", CASES[i].policy);
        assert_int_equal(L1D(after_lines(settings, CASES[i].lines), MISSES), CASES[i].misses);
        free(settings);
    }
}

TEST(write_policies_decide_what_goes_below) {
    struct metrics back = after_sweeps("", ACCESS_STORE, 64 << 10, 1);
    assert_int_equal(L1D(back, WRITEBACKS), 512);
    assert_int_equal(L2(back, WRITE_MISSES), 1024);
    assert_int_equal(L2(back, WRITEBACKS), 0);
    struct metrics through =
        after_sweeps("l1d.write=through,l1d.allocate=no", ACCESS_STORE, 4096, 3);
    assert_int_equal(L1D(through, MISSES), 3 * 64);
    assert_int_equal(L1D(through, WRITEBACKS), 0);
    assert_int_equal(L2(through, WRITES), 3 * 64);
}

TEST(an_exclusive_level_adds_to_the_one_above_and_an_inclusive_one_limits_it) {
    const char *exclusive = "l2.size=32K,l2.ways=8,l2.inclusion=exclusive";
    assert_int_equal(L2(after_sweeps(exclusive, ACCESS_LOAD, 64 << 10, 3), MISSES), 1024);
    assert_int_equal(L2(after_sweeps("l2.size=32K", ACCESS_LOAD, 64 << 10, 3), MISSES), 3 * 1024);
    const char *inclusive = "l2.size=16K,l2.inclusion=inclusive";
    assert_int_equal(L1D(after_sweeps(inclusive, ACCESS_LOAD, 32 << 10, 3), MISSES), 3 * 512);
    assert_int_equal(L1D(after_sweeps("l2.size=16K", ACCESS_LOAD, 32 << 10, 3), MISSES), 512);
}

// Of a page's 64 lines, next-line misses the first, and a stream needs two to see its direction.
TEST(prefetchers_stop_at_each_page) {
    struct metrics next = after_sweeps("l1d.prefetch=next-line", ACCESS_LOAD, 10 * 4096, 1);
    assert_int_equal(L1D(next, MISSES), 10);
    assert_int_equal(L1D(next, PREFETCHES), 630);
    assert_int_equal(L2(next, ACCESSES), 10);
    assert_int_equal(L2(after_sweeps("l2.prefetch=stream", ACCESS_LOAD, 10 * 4096, 1), MISSES), 20);
}

TEST(memory_that_was_never_written_is_one_page) {
    struct rig rig = rig_start("memory.zero_page=yes", PLAIN);
    rig_event(&rig,
              (struct stream_event){.kind = STREAM_MAP, .length = 1 << 20, .anonymous = true});
    for (uint64_t address = 0; address < 1 << 20; address += 64)
        rig_load(&rig, address);
    rig_store(&rig, 0);
    rig_load(&rig, 64);
    assert_int_equal(L1D(rig_totals(&rig), MISSES), 64 + 2);
}

static struct metrics after_column_sum(uint64_t n) {
    struct rig rig = rig_start("", WHY);
    for (uint64_t column = 0; column < n; column++)
        for (uint64_t row = 0; row < n; row++)
            rig_load(&rig, 8 * (row * n + column));
    return rig_totals(&rig);
}

// A column is at most 300 lines, which fit, unless its stride of 2,048 bytes reaches only two sets.
TEST(only_a_power_of_two_makes_a_column_sum_conflict) {
    struct metrics aligned = after_column_sum(256);
    assert_int_equal(L1D(aligned, MISSES), 256 * 256);
    assert_int_equal(L1D(aligned, COLD), 256 * 256 / 8);
    assert_int_equal(L1D(aligned, CONFLICT), 256 * 256 / 8 * 7);
    assert_in_range(L1D(after_column_sum(250), MISSES), 250 * 250 / 8, 250 * 250 / 7);
    assert_in_range(L1D(after_column_sum(300), MISSES), 300 * 300 / 8, 300 * 300 / 7);
}

TEST(a_larger_fully_associative_cache_never_misses_more_and_never_conflicts) {
    uint64_t previous = UINT64_MAX;
    for (unsigned lines = 1; lines < 1000; lines += lines / 3 + 1) {
        char *settings = string_format("l1d.ways=full,l1d.size=%u,l3.size=0", 64 * lines);
        struct rig rig = rig_start(settings, WHY);
        for (uint64_t i = 0, seed = 1; i < 5000; i++)
            rig_load(&rig, 64 * (test_random(&seed) % (1 + i % 900)));
        struct metrics totals = rig_totals(&rig);
        assert_true(L1D(totals, MISSES) <= previous);
        assert_int_equal(L1D(totals, COLD) + L1D(totals, CAPACITY), L1D(totals, MISSES));
        previous = L1D(totals, MISSES);
        free(settings);
    }
}

TEST(threads_share_the_last_level_and_a_child_starts_cold) {
    struct rig rig = rig_start("", WHY);
    rig_load(&rig, 0);
    for (rig.thread = 1; rig.thread <= 2; rig.thread++) {
        rig_event(&rig,
                  (struct stream_event){.kind = STREAM_THREAD_START, .process = rig.thread - 1});
        rig_store(&rig, 0);
    }
    rig.thread = 0;
    rig_load(&rig, 0);
    struct metrics totals = rig_totals(&rig);
    assert_int_equal(L1D(totals, COLD), 3);
    assert_int_equal(L1D(totals, COHERENCE), 1);
    assert_int_equal(L2(totals, COHERENCE), 1);
    assert_int_equal(L3(totals, MISSES), 2);
}

TEST(caches_stay_warm_outside_the_region) {
    struct rig rig = rig_start("", PLAIN);
    rig_event(&rig, (struct stream_event){.kind = STREAM_REGION, .path = "kernel"});
    for (uint64_t entry = 0; entry < 3; entry++) {
        rig_load(&rig, 128 * entry);
        rig_event(&rig, (struct stream_event){.kind = STREAM_REGION_ENTER});
        rig_load(&rig, 128 * entry);
        rig_load(&rig, 128 * entry + 64);
        rig_event(&rig, (struct stream_event){.kind = STREAM_REGION_LEAVE});
    }
    struct sim_result *result = sim_finish(rig.sim);
    assert_string_equal(result->region, "kernel");
    assert_int_equal(result->region_entries, 3);
    assert_int_equal(result->totals.count[METRIC_LOADS], 6);
    assert_int_equal(L1D(result->totals, MISSES), 3);
    sim_result_delete(result);
}

// Compiled code must stop at the same places, so the block is hot by the time they come.
TEST(records_stop_at_what_is_not_a_whole_record) {
    struct rig rig = rig_start("", PLAIN);
    rig.sink->define(rig.sink, &(struct stream_block){
                                   2, 2, 0, 0, 1, 1, &(struct block_instruction){0x1000, 4, 1},
                                   &(struct block_access){0, 8, 1, ACCESS_LOAD}});
    uint64_t words[400 + STREAM_MAX_RECORD_WORDS];
    const uint64_t strangers[] = {0, 1, 3, 2 + (1ULL << 32), 2 + (1ULL << 60), UINT64_MAX};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = 2;
    assert_ptr_equal(rig.sink->records(rig.sink, 0, words, words + 399), words + 398);
    for (size_t i = 0; i < COUNT_OF(strangers); i++) {
        words[200] = strangers[i];
        assert_ptr_equal(rig.sink->records(rig.sink, 0, words, words + 400), words + 200);
    }
    assert_int_equal(sim_instructions(rig.sim), 199 + 100 * COUNT_OF(strangers));
    rig.sink->forget(rig.sink, 2);
    assert_ptr_equal(rig.sink->records(rig.sink, 0, words, words + 400), words);
    sim_delete(rig.sim);
}

// One instruction of `length` bytes after another, each with one load that is a line further on.
static void define_loads(struct rig *rig, uint32_t count, uint8_t length) {
    struct block_instruction instructions[256];
    struct block_access accesses[COUNT_OF(instructions)];
    for (uint64_t i = 0; i < count; i++) {
        instructions[i] = (struct block_instruction){0x1000 + i * length, length, 1};
        accesses[i] = (struct block_access){64 * i, 8, 1, ACCESS_LOAD};
    }
    rig->sink->define(rig->sink, &(struct stream_block){0, 2, 0, 0, count, count, instructions,
                                                        accesses, .one_thread = true});
}

static void run_loads(struct rig *rig, unsigned times, uint64_t address) {
    const uint64_t words[2 + STREAM_MAX_RECORD_WORDS] = {0, address};
    while (times--)
        assert_ptr_equal(rig->sink->records(rig->sink, rig->thread, words, words + 2), words + 2);
}

// As after vfork, when the parent goes on in the code that its child has left.
TEST(a_block_passes_to_another_thread_at_exec) {
    struct rig rig = rig_start("", PLAIN);
    define_loads(&rig, 1, 4);
    rig_event(&rig, (struct stream_event){.kind = STREAM_THREAD_START});
    rig.thread = 1;
    rig_event(&rig, (struct stream_event){.kind = STREAM_THREAD_START, .process = 1});
    run_loads(&rig, 100, 0);
    rig_event(&rig, (struct stream_event){.kind = STREAM_EXEC, .path = "other"});
    rig.thread = 0;
    run_loads(&rig, 7, 0);
    struct sim_result *result = sim_finish(rig.sim);
    assert_int_equal(result->threads.items[0].totals.count[METRIC_LOADS], 7);
    assert_int_equal(result->threads.items[1].totals.count[METRIC_LOADS], 100);
    sim_result_delete(result);
}

static uint64_t one_function(struct function_finder *finder, const char *path,
                             const struct stream_site *site) {
    (void)finder, (void)path, (void)site;
    return 0;
}

// A trace may hold such instructions. Each covers 127 lines.
TEST(a_stack_has_all_the_fetches_of_long_instructions) {
    struct function_finder finder = {one_function};
    struct rig rig =
        rig_start("l1i.line=2", (struct sim_options){.call_stacks = true, .functions = &finder});
    define_loads(&rig, 20, 254);
    run_loads(&rig, 1, 0);
    struct sim_result *result = sim_finish(rig.sim);
    struct metrics row;
    assert_int_equal(result->stack_rows.count, 1);
    sim_result_counts(result, result->stack_rows.items[0].counts, &row);
    assert_int_equal(row.count[METRIC_CACHE(LEVEL_L1I, CACHE_ACCESSES)], 20 * 127);
    assert_int_equal(L1D(row, READS), 20);
    sim_result_delete(result);
}

// Each definition gets lines of its own, which fit in L1D, and is compiled once. The one that finds
// the compiler's memory full is compiled twice.
TEST(the_compiler_starts_again_when_its_memory_is_full) {
    const uint64_t loads = 250, runs = 100;
    if (!has_compiler())
        skip_because("this architecture has no compiler");
    struct rig rig = rig_start("", PLAIN);
    uint64_t blocks = 0;
    for (; sim_activity(rig.sim).compiled_blocks == blocks; blocks++) {
        assert_true(blocks < 10000);
        define_loads(&rig, loads, 4);
        run_loads(&rig, runs, blocks << 20);
    }
    assert_int_equal(sim_activity(rig.sim).compiled_blocks, blocks + 1);
    run_loads(&rig, 1, blocks << 20);
    struct metrics totals = rig_totals(&rig);
    assert_int_equal(totals.count[METRIC_LOADS], (blocks * runs + 1) * loads);
    assert_int_equal(L1D(totals, MISSES), (blocks + 1) * loads);
}
