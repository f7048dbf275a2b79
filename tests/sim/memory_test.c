// Predicted page faults and watched words.
#include "sim/rig.h"

enum {
    PAGE = 4096,
    BASE = 1 << 20
};

static void change(struct rig *rig, enum stream_event_kind kind, uint64_t start, uint64_t pages) {
    rig_event(rig, (struct stream_event){.kind = kind,
                                         .start = start,
                                         .length = pages * PAGE,
                                         .target = 2 * start,
                                         .anonymous = true});
}

static struct rig with_pages(uint64_t pages, struct sim_options options) {
    struct rig rig = rig_start("", options);
    change(&rig, STREAM_MAP, BASE, pages);
    return rig;
}

static uint64_t faults_of(struct rig *rig) {
    struct sim_result *result = sim_finish(rig->sim);
    uint64_t faults = result->page_faults;
    sim_result_delete(result);
    return faults;
}

TEST(a_page_faults_once_if_written_first_and_twice_if_read_first) {
    struct rig rig = with_pages(4, (struct sim_options){.page_faults = true});
    for (uint64_t page = 0; page < 5; page++) {
        if (page == 2)
            rig_load(&rig, BASE + page * PAGE);
        rig_store(&rig, BASE + page * PAGE);
        rig_load(&rig, BASE + page * PAGE + 64);
    }
    struct sim_result *result = sim_finish(rig.sim);
    const struct sim_fault_range expected[] = {
        {0, 1, BASE, 2}, {0, 2, BASE + 2 * PAGE, 1}, {0, 1, BASE + 3 * PAGE, 1}};
    assert_int_equal(result->page_faults, 5);
    assert_int_equal(result->fault_ranges.count, COUNT_OF(expected));
    assert_memory_equal(result->fault_ranges.items, expected, sizeof expected);
    sim_result_delete(result);
}

TEST(a_cached_page_faults_again_after_a_discard_or_a_fork) {
    struct rig rig = with_pages(1, (struct sim_options){.page_faults = true});
    rig_store(&rig, BASE);
    change(&rig, STREAM_DISCARD, BASE, 1);
    rig_store(&rig, BASE);
    rig.thread = 1;
    rig_event(&rig, (struct stream_event){.kind = STREAM_THREAD_START, .process = 1});
    rig_load(&rig, BASE);
    rig_store(&rig, BASE);
    rig.thread = 0;
    rig_store(&rig, BASE);
    assert_int_equal(faults_of(&rig), 4);
}

TEST(pages_keep_their_state_when_they_move_and_lose_it_at_an_exec) {
    struct rig rig = with_pages(2, (struct sim_options){.page_faults = true});
    rig_store(&rig, BASE);
    change(&rig, STREAM_MOVE, BASE, 2);
    rig_store(&rig, 2 * BASE);
    rig_store(&rig, 2 * BASE + PAGE);
    rig_event(&rig, (struct stream_event){.kind = STREAM_EXEC});
    rig_store(&rig, 2 * BASE);
    assert_int_equal(faults_of(&rig), 2);
}

TEST(a_huge_mapping_costs_nothing) {
    struct rig rig = with_pages(1ULL << 34, (struct sim_options){.page_faults = true, .why = true});
    rig_store(&rig, 1ULL << 45);
    change(&rig, STREAM_DISCARD, BASE, 1ULL << 34);
    rig_store(&rig, 1ULL << 45);
    assert_int_equal(faults_of(&rig), 2);
}

TEST(a_watched_word_counts_instructions_until_its_limit) {
    struct rig rig = with_pages(2, (struct sim_options){.watch_words = 2, .watch_limit = 100});
    const struct access add[] = {{BASE + 12, 4, ACCESS_LOAD}, {BASE + 12, 4, ACCESS_STORE}};
    for (int i = 0; i < 50; i++) {
        rig.sink->step(rig.sink, 0,
                       &(struct stream_step){{0x40, 0x40, 0}, 3, COUNT_OF(add), .accesses = add});
        rig_load(&rig, BASE + 16);
        rig_load(&rig, BASE + 1);
    }
    for (int i = 0; i < 101; i++)
        rig_load(&rig, BASE + PAGE);
    struct sim_result *result = sim_finish(rig.sim);
    assert_int_equal(result->watches.count, 1);
    assert_int_equal(result->watches.items[0].address, BASE + 8);
    assert_int_equal(result->watches.items[0].hits, 100);
    assert_int_equal(result->watches.items[0].site.offset, 0x40);
    sim_result_delete(result);
}
