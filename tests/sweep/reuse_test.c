#include "sweep/reuse.h"

#include "driver/fanout.h"
#include "sim/sim.h"
#include "support/test.h"

static void load(struct stream_sink *sink, uint32_t thread, uint64_t address, uint32_t size) {
    struct access access = {address, size, ACCESS_LOAD};
    sink->step(sink, thread, &(struct stream_step){.access_count = 1, .accesses = &access});
}

TEST(belady_s_sequence_has_its_lru_misses) {
    struct reuse *reuse = reuse_new(64);
    for (const char *line = "123412512345"; *line; line++)
        load(reuse_sink(reuse), 0, 64 * (uint64_t)*line, 8);
    assert_int_equal(reuse_lookups(reuse), 12);
    assert_int_equal(reuse_misses(reuse, 3), 10);
    assert_int_equal(reuse_misses(reuse, 4), 8);
    assert_int_equal(reuse_misses(reuse, 5), 5);
    assert_int_equal(reuse_lines_needed(reuse), 5);
    reuse_delete(reuse);
}

TEST(threads_are_private_and_warm_outside_the_region) {
    struct reuse *reuse = reuse_new(64);
    struct stream_sink *sink = reuse_sink(reuse);
    sink->event(sink, &(struct stream_event){STREAM_REGION, .path = "kernel"});
    load(sink, 0, 0, 8);
    for (uint32_t thread = 0; thread < 2; thread++) {
        sink->event(sink, &(struct stream_event){STREAM_REGION_ENTER, thread});
        load(sink, thread, 60, 8);
    }
    assert_int_equal(reuse_lookups(reuse), 4);
    assert_int_equal(reuse_misses(reuse, 100), 3);
    reuse_delete(reuse);
}

// Records in batches of every size, between other calls.
static void play_random_stream(struct stream_sink *sink, uint64_t seed) {
    static uint64_t words[20000 + STREAM_MAX_RECORD_WORDS];
    struct block_instruction instruction = {0x1000, 4, 2};
    struct block_access accesses[] = {{0, 8, 1, ACCESS_LOAD}, {200, 4, 1, ACCESS_STORE}};
    sink->define(sink, &(struct stream_block){0, 2, 0, 0, 1, 2, &instruction, accesses});
    for (int batch = 0; batch < 12; batch++) {
        uint64_t count = 2 * (test_random(&seed) % 10000);
        for (uint64_t i = 0; i < count; i += 2) {
            words[i] = 0;
            words[i + 1] = test_random(&seed) % (UINT64_C(64) << test_random(&seed) % 14);
        }
        words[count] = 7; // not a block
        assert_ptr_equal(sink->records(sink, 0, words, words + count + 1), words + count);
        struct access fill = {test_random(&seed) % 4096 + 8000, 8, ACCESS_STORE};
        sink->step(sink, 0, &(struct stream_step){{0x2000, 0x2000}, 2, 1, &fill, true, 300, -8});
    }
}

TEST(the_curve_equals_direct_simulation) {
    static const uint64_t lines[] = {1, 2, 3, 17, 64, 511, 1000, 4096, 100000};
    struct sim *sims[COUNT_OF(lines)];
    struct reuse *reuse = reuse_new(64);
    struct stream_sink *sinks[COUNT_OF(lines) + 1] = {reuse_sink(reuse)};
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        struct machine machine = machine_generic();
        struct error error;
        machine.caches[LEVEL_L1D].size = 64 * lines[i];
        machine.caches[LEVEL_L1D].ways = WAYS_FULL;
        assert_succeeds(sims[i] = sim_new(&machine, NULL, &error), &error);
        sinks[i + 1] = sim_sink(sims[i]);
    }
    struct fanout *fanout = fanout_new(sinks, COUNT_OF(sinks), 3);
    play_random_stream(fanout_sink(fanout), 1);
    fanout_delete(fanout);
    assert_true(reuse_lookups(reuse) >= 12 * 300); // the fills alone
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        struct sim_result *result = sim_finish(sims[i]);
        const uint64_t *count = result->totals.count;
        assert_int_equal(reuse_lookups(reuse), count[METRIC_CACHE(LEVEL_L1D, CACHE_ACCESSES)]);
        assert_int_equal(reuse_misses(reuse, lines[i]),
                         count[METRIC_CACHE(LEVEL_L1D, CACHE_MISSES)]);
        sim_result_delete(result);
    }
    reuse_delete(reuse);
}
