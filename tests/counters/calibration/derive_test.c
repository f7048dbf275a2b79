// Works out on paper what the probes would take on a made-up machine, and expects that machine
// back.
#include "counters/calibration/derive.h"

#include "counters/calibration/host_timing.h"
#include "sim/machine/machine_file.h"
#include "support/tool.h"

#include <math.h>

enum {
    K = 1 << 10,
    M = 1 << 20,
};

// It has the geometry of generic, and runs at 2 GHz.
static const char truth[] =
    "core.frequency=2,core.width=5,core.window=320,core.mispredict=15,core.forward=4,"
    "core.float=3.5,core.divide=20,l1d.latency=4,l2.latency=10,l3.latency=40,memory.latency=338,"
    "memory.parallel_misses=16,l2.bandwidth=64,l3.bandwidth=32,memory.bandwidth=16,stlb.latency=8,"
    "memory.walk=60,memory.parallel_walks=3,memory.fault=3000,prefetcher.distance=20,"
    "prefetcher.stride=2048,prefetcher.streams=16";

struct conditions {
    bool huge_pages, no_prefetcher;
    double l3_size;
};

// Each comes with a window that an interrupt spoiled.
static void add(struct timings *timings, enum probe_kind probe, uint64_t x, double cycles) {
    timings_add(timings, probe, x, cycles * 50);
    timings_add(timings, probe, x, cycles / 2);
    timings_add(timings, probe, x, cycles / 2);
}

static double past(double capacity, double footprint) {
    return fmax(0, 1 - capacity / footprint);
}

// The index costs a cycle more than a plain pointer.
static double random_load(double size, struct conditions is) {
    double tlbs = 8 * past(64 * 4 * K, size) + 60 * past(1536 * 4 * K, size);
    return 5 + 10 * past(32 * K, size) + 40 * past(M, size) + 338 * past(is.l3_size, size) +
           (is.huge_pages ? 0 : tlbs);
}

static struct timings time_on_paper(struct conditions is) {
    struct timings t = {0};
    add(&t, PROBE_ADD, 0, 1);
    add(&t, PROBE_MIX, 0, 1 / 5.0);
    add(&t, PROBE_BRANCH, 0, 1);
    add(&t, PROBE_BRANCH, 1, 1 + 15 / 2.0);
    add(&t, PROBE_FORWARD, 0, 4 + 1);
    add(&t, PROBE_FLOAT, 0, 3.5);
    add(&t, PROBE_DIVIDE, 0, 20 + 1);
    add(&t, PROBE_L1, 0, 4);
    static const uint64_t near[] = {8 * K, 128 * K, 3 * M};
    for (size_t i = 0; i < COUNT_OF(near); i++)
        add(&t, PROBE_NEAR, near[i], random_load((double)near[i], is));
    for (uint64_t size = 4 * K; size <= 128 * M; size *= 2)
        add(&t, PROBE_SIZE, size, random_load((double)size, is));
    add(&t, PROBE_NEAR_PAGES, 256, 5 + (is.huge_pages ? 0 : 8 * 0.75));
    add(&t, PROBE_L2_READ, 0, 2);
    add(&t, PROBE_L3_READ, 0, 4);
    add(&t, PROBE_MEMORY_READ, 0, 8);
    add(&t, PROBE_PACKED, 256, 4);
    add(&t, PROBE_PAGES, 256, 4 + 8);
    add(&t, PROBE_PACKED, 4608, 14 + 8 * past(64, 72));
    add(&t, PROBE_PAGES, 4608, 14 + 8 + 60);
    add(&t, PROBE_PARALLEL_PAGES, 4608, 60 / 3.0);
    add(&t, PROBE_FAULT, 0, 3000);
    double miss = 4 + 10 + 40 + 338 + 8, in_order = is.no_prefetcher ? miss : miss / 20;
    for (uint64_t filler = 16; filler <= 1024; filler += 16)
        add(&t, PROBE_FILLER, filler, filler + 2 <= 320 ? miss : 2 * miss);
    for (uint64_t count = 1; count <= 64; count *= 2) {
        add(&t, PROBE_CHAINS, count, miss / fmin((double)count, 16));
        add(&t, PROBE_STRIDE, 64 * count, 64 * count <= 2048 ? in_order : miss);
        add(&t, PROBE_STREAMS, count, count <= 16 ? in_order : miss / 2);
    }
    return t;
}

// Gives the size of L3.
static uint64_t assert_derived(struct conditions is, const char *exceptions) {
    struct machine host = machine_generic(), expected = host;
    struct error error;
    assert_succeeds(machine_set_list(&expected, truth, &error), &error);
    assert_succeeds(machine_set_list(&expected, exceptions, &error), &error);
    struct timings timings = time_on_paper(is);
    struct machine derived = derive_timing(&host, &timings);
    for (size_t key = 0; key < machine_key_count(); key++)
        if (strcmp(machine_get(&derived, key).text, machine_get(&expected, key).text) != 0)
            fail_because("%s is %s, not %s", machine_key_name(key).text,
                         machine_get(&derived, key).text, machine_get(&expected, key).text);
    uint64_t size = derive_l3_size(&derived, &timings);
    timings_free(&timings);
    return size;
}

TEST(the_machine_is_found_with_and_without_huge_pages) {
    assert_int_equal(assert_derived((struct conditions){.huge_pages = true, .l3_size = 7 * M}, ""),
                     7 * M);
    assert_int_equal(assert_derived((struct conditions){.l3_size = 7 * M}, ""), 7 * M);
}

TEST(an_l3_that_is_nearly_whole_keeps_its_size_and_one_with_no_end_has_none) {
    assert_int_equal(assert_derived((struct conditions){.l3_size = 29 * M}, ""), 32 * M);
    assert_int_equal(assert_derived((struct conditions){.l3_size = 500 * M}, ""), 0);
}

TEST(a_prefetcher_that_is_not_there_is_not_found) {
    assert_derived((struct conditions){.no_prefetcher = true, .l3_size = 32 * M},
                   "prefetcher.distance=0,prefetcher.stride=0,prefetcher.streams=0");
}

TEST(a_clock_that_never_moves_gives_defaults_that_the_file_marks) {
    struct timings timings = {0};
    for (enum probe_kind probe = 0; probe < PROBE_COUNT; probe++)
        timings_add(&timings, probe, 0, 0);
    struct machine host = machine_generic();
    struct host_timing timing = {.machine = derive_timing(&host, &timings)};
    assert_true(machine_equal(&timing.machine, &host));
    assert_int_equal(derive_l3_size(&timing.machine, &timings), 0);

    timing.unmeasured = machine_take_generic_timing(&timing.machine);
    const char *path = scratch_path("m.ini");
    FILE *out = fopen(path, "we");
    host_timing_write(&timing, out);
    fclose(out);
    struct machine_file file;
    struct error error;
    assert_succeeds(machine_file_load(path, &file, &error), &error);
    assert_true(machine_equal(&file.machine, &timing.machine));
    assert_string_equal(file.unconfirmed, timing.unmeasured.text);
    assert_contains(file.unconfirmed, "prefetcher.streams");
    assert_contains(file_content(path), "# not measured");
}
