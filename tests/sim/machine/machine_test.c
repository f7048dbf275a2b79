#include "sim/counts/metric.h"
#include "sim/machine/machine.h"
#include "support/test.h"

static struct machine with(const char *list) {
    struct machine machine = machine_generic();
    struct error error;
    assert_succeeds(machine_set_list(&machine, list, &error) && machine_validate(&machine, &error),
                    &error);
    return machine;
}

static void assert_refused(const char *list, const char *reason) {
    struct machine machine = machine_generic();
    struct error error;
    assert_false(machine_set_list(&machine, list, &error) && machine_validate(&machine, &error));
    assert_contains(error.message, reason);
}

TEST(sizes_and_keys_have_many_spellings) {
    const char *same[] = {"l2.size=1310720", "L2.Size = 1280 KiB", "l2.size=1.25M,",
                          "l2.size=1280kb",  " l2.size=0x140000",  "l2.size=1310720 bytes"};
    for (size_t i = 0; i < COUNT_OF(same); i++)
        assert_int_equal(with(same[i]).caches[LEVEL_L2].size, 1310720);
    assert_true(with("Memory.Zero-Page=TRUE").zero_page);
    assert_int_equal(with("l2.prefetch=Next_Line").caches[LEVEL_L2].prefetch, PREFETCH_NEXT_LINE);
    struct machine full = with("l1d.ways=FULL,l1d.size=4K");
    assert_int_equal(machine_cache_ways(&full.caches[LEVEL_L1D]), 64);
}

TEST(mistakes_are_named) {
    assert_refused("l1d.szie=32K", "did you mean 'l1d.size'");
    assert_refused("l1.size=32K", "did you mean 'l1d.size'");
    assert_refused("associativity=4", "have .size, .sets, .ways");
    assert_refused("l1d.size", "is not KEY=VALUE");
    assert_refused("l1d.size=32,768", "comma");
    assert_refused("l1d.size=32.000", "could group digits");
    assert_refused("l1d.size=-1", "not a number");
    assert_refused("l1d.size=0.3K", "not a whole number");
    assert_refused("l1d.size=99999999999999999999999", "too large");
    assert_refused("l1d.ways=0", "from 1 up, or full");
    assert_refused("l1d.line=4294967360", "too large");
    assert_refused("l1d.policy=best", "lru, fifo, plru, nru, random, srrip, mru or opt");
}

TEST(impossible_machines_are_refused) {
    assert_refused("l1d.size=1000", "l1d: the size, 1000, must be a multiple of ways x line");
    assert_refused("l2.line=48", "l2: the line must be a power of two");
    assert_refused("l2.line=0", "l2: the line must be a power of two");
    assert_refused("l3.size=1T", "past the limit, which is 2G");
    assert_refused("l1d.size=48K,l1d.ways=12,l1d.policy=plru", "plru needs a power of two");
    assert_refused("dtlb.entries=66", "dtlb: the entries, 66, must be a multiple");
    assert_refused("l3.inclusion=inclusive,l1d.line=32", "equal line sizes");
    assert_refused("l2.inclusion=exclusive,l1d.size=0", "victims of the level above");
    assert_refused("l1d.size=0,l2.size=0,l3.size=0", "no cache is left");
    assert_refused("memory.page=3000", "memory.page");
    assert_refused("threads.quantum=0", "from 1 up");
}

TEST(every_key_reads_back) {
    struct machine changed = with("l1d.unified=yes,l2.size=1280K,l2.ways=10,l3.write=through,"
                                  "l2.latency=12.5,dtlb.ways=full,stlb.policy=srrip,memory.page=2M,"
                                  "memory.placement=random,memory.seed=18446744073709551615");
    struct machine copy = {.name = "generic"};
    struct error error;
    assert_int_equal(machine_key_count(), 4 * 11 + 3 + 3 * 4 + 14 + 2 + 7 + 3);
    for (size_t key = 0; key < machine_key_count(); key++)
        assert_succeeds(
            machine_set(&copy, machine_key_name(key).text, machine_get(&changed, key).text, &error),
            &error);
    for (size_t key = 0; key < machine_key_count(); key++)
        assert_string_equal(machine_get(&copy, key).text, machine_get(&changed, key).text);
    assert_int_equal(copy.seed, UINT64_MAX);
    assert_int_equal(copy.tlbs[LEVEL_STLB].policy, POLICY_SRRIP);
}

TEST(cachegrinds_last_level_is_the_only_one_below_the_first) {
    struct machine machine = machine_generic();
    struct error error;
    assert_succeeds(machine_set_cachegrind(&machine, "LL", "8388608,16,128", &error), &error);
    assert_int_equal(machine_level_below(&machine, LEVEL_L1D), LEVEL_L3);
    assert_int_equal(machine_cache_sets(&machine.caches[LEVEL_L3]), 4096);
    assert_false(machine_set_cachegrind(&machine, "D1", "32768,8", &error));
    assert_contains(error.message, "--D1: must be SIZE,WAYS,LINE");
}

TEST(metrics_exist_with_their_levels) {
    struct machine machine = with("l1d.unified=yes,stlb.entries=0");
    const char *absent[] = {"l1i.misses", "stlb.misses", "L2.Conflict"};
    enum metric metric;
    for (size_t i = 0; i < COUNT_OF(absent); i++) {
        assert_true(metric_find(absent[i], &metric));
        assert_false(metric_exists(metric, &machine, false));
    }
    assert_int_equal(metric, METRIC_CACHE(LEVEL_L2, CACHE_CONFLICT));
    assert_true(metric_exists(metric, &machine, true));
}

TEST(numbers_are_written_exactly) {
    assert_string_equal(number_format_size(0).text, "0");
    assert_string_equal(number_format_size(37486592).text, "36608K");
}
