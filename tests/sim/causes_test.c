// Data objects, sharing and call stacks.
#include "sim/rig.h"
#include "sim/why/object_map.h"

static const struct sim_options WHY = {.why = true};

static void add_variable(struct rig *rig, const char *name, uint64_t start, uint64_t length) {
    rig_event(rig, (struct stream_event){
                       .kind = STREAM_OBJECT, .path = name, .start = start, .length = length});
}

static const char *name_of(const struct sim_result *result, uint32_t object) {
    return result->objects.items[object].name;
}

static const struct sim_data_row *row_of(const struct sim_result *result, const char *name) {
    vector_each (row, &result->data_rows)
        if (!strcmp(name_of(result, row->object), name))
            return row;
    fail_because("no row for %s", name);
}

// The first 8 rows of c. A column of b is 256 lines in 2 sets of 8 ways, so each load misses.
TEST(in_a_matrix_multiply_b_evicts_itself) {
    const uint64_t n = 256, a = 1 << 20, b = 2 << 20, c = 3 << 20;
    struct rig rig = rig_start("", WHY);
    add_variable(&rig, "a", a, 8 * n * n);
    add_variable(&rig, "b", b, 8 * n * n);
    add_variable(&rig, "c", c, 8 * n * n);
    for (uint64_t i = 0; i < 8; i++)
        for (uint64_t j = 0; j < n; j++) {
            for (uint64_t k = 0; k < n; k++) {
                rig.site = 1;
                rig_load(&rig, a + 8 * (i * n + k));
                rig.site = 2;
                rig_load(&rig, b + 8 * (k * n + j));
            }
            rig.site = 3;
            rig_store(&rig, c + 8 * (i * n + j));
        }
    struct sim_result *result = sim_finish(rig.sim);
    const struct sim_data_row *row = row_of(result, "b");
    struct metrics metrics;
    sim_result_counts(result, row->counts, &metrics);
    assert_int_equal(L1D(metrics, MISSES), 8 * n * n);
    assert_true(L1D(metrics, MISSES) > 0.99 * L1D(result->totals, MISSES));
    assert_int_equal(L1D(metrics, CONFLICT), 8 * n * n / 8 * 7);
    assert_int_equal(row->stride, 8 * n);
    assert_true(row->stride_misses > 0.99 * L1D(metrics, MISSES));
    assert_int_equal(row->fetched_bytes, 64 * L1D(metrics, MISSES));
    assert_int_equal(row->used_bytes, 8 * L1D(metrics, MISSES));
    assert_string_equal(name_of(result, row->evictor), "b");
    assert_true(row->evictor_count > 0.98 * row->evicted_count);
    uint64_t by_set = 0;
    for (size_t set = 0; set < 64; set++)
        by_set += result->set_misses[LEVEL_L1D][set];
    assert_int_equal(by_set, L1D(result->totals, MISSES));
    sim_result_delete(result);
}

// Enough records for the block to be compiled, then a rep that runs backwards.
TEST(records_and_reps_mark_the_bytes_that_they_use) {
    struct rig rig = rig_start("", WHY);
    add_variable(&rig, "pairs", 1 << 20, 16000);
    add_variable(&rig, "bytes", 2 << 20, 4096);
    rig.sink->define(rig.sink, &(struct stream_block){
                                   0, 2, 0, 0, 1, 1, &(struct block_instruction){0x1000, 4, 1},
                                   &(struct block_access){4, 4, 1, ACCESS_LOAD}});
    uint64_t words[2000 + STREAM_MAX_RECORD_WORDS] = {0};
    for (uint64_t i = 0; i < 1000; i++)
        words[2 * i + 1] = (1 << 20) + 16 * i;
    rig.sink->records(rig.sink, 0, words, words + 2000);
    rig.sink->step(rig.sink, 0,
                   &(struct stream_step){{0x2000, 0x2000, 0},
                                         2,
                                         1,
                                         &(struct access){(2 << 20) + 999, 1, ACCESS_STORE},
                                         true,
                                         990,
                                         -1});
    struct sim_result *result = sim_finish(rig.sim);
    assert_int_equal(row_of(result, "pairs")->fetched_bytes, 16000);
    assert_int_equal(row_of(result, "pairs")->used_bytes, 4000);
    assert_int_equal(row_of(result, "pairs")->stride, 16);
    assert_int_equal(row_of(result, "bytes")->fetched_bytes, 1024);
    assert_int_equal(row_of(result, "bytes")->used_bytes, 990);
    assert_int_equal(row_of(result, "bytes")->stride, -1);
    sim_result_delete(result);
}

// The first thread clears the counters, and reads them when two others have each added 3000 times.
static struct sim_result *after_adding(uint64_t apart, uint64_t turn) {
    const uint64_t counters = 1 << 20;
    struct rig rig = rig_start("", WHY);
    add_variable(&rig, "counters", counters - 64, 256);
    rig_access(&rig, ACCESS_STORE, counters, 128);
    for (rig.thread = 1; rig.thread <= 2; rig.thread++)
        rig_event(&rig, (struct stream_event){.kind = STREAM_THREAD_START});
    for (uint64_t i = 0; i < 6000; i++) {
        rig.site = rig.thread = 1 + i / turn % 2;
        rig_load(&rig, counters + apart * (rig.thread - 1));
        rig_store(&rig, counters + apart * (rig.thread - 1));
    }
    rig.thread = 0;
    rig_access(&rig, ACCESS_LOAD, counters, 128);
    return sim_finish(rig.sim);
}

TEST(false_sharing_is_found_in_any_interleaving) {
    for (uint64_t turn = 1; turn <= 3000; turn *= turn == 1 ? 30 : 10) {
        struct sim_result *result = after_adding(8, turn);
        assert_int_equal(result->shared_lines.count, 1);
        const struct sim_shared_line *line = &result->shared_lines.items[0];
        assert_true(line->falsely);
        assert_int_equal(line->invalidations, 6000 / turn - 1);
        assert_int_equal(line->sharers.count, 2);
        const struct sim_sharer *second = &line->sharers.items[1];
        assert_int_equal(second->thread, 2);
        assert_int_equal(second->written, 0xff00);
        assert_int_equal(second->stores, 3000);
        assert_int_equal(second->object_offset, 64 + 8);
        assert_string_equal(name_of(result, second->object), "counters");
        sim_result_delete(result);
    }
}

TEST(true_sharing_and_padding_are_told_apart) {
    struct sim_result *same = after_adding(0, 10), *padded = after_adding(64, 10);
    assert_int_equal(same->shared_lines.count, 1);
    assert_false(same->shared_lines.items[0].falsely);
    assert_int_equal(padded->shared_lines.count, 0);
    sim_result_delete(same);
    sim_result_delete(padded);
}

// Enough records for the block to be compiled. Its two stores are merged into one lookup.
TEST(compiled_code_counts_each_offset) {
    const uint64_t line = 1 << 20;
    struct rig rig = rig_start("", WHY);
    add_variable(&rig, "line", line, 64);
    rig.thread = 1;
    rig_event(&rig, (struct stream_event){.kind = STREAM_THREAD_START});
    const struct block_access stores[] = {{12, 4, 1, ACCESS_STORE}, {0, 8, 1, ACCESS_STORE}};
    const struct block_instruction code[] = {{0x1000, 4, 1}, {0x1004, 4, 1}};
    rig.sink->define(rig.sink, &(struct stream_block){0, 2, 0, 0, 2, 2, code, stores});
    uint64_t words[2000 + STREAM_MAX_RECORD_WORDS] = {0};
    for (uint64_t i = 0; i < 1000; i++)
        words[2 * i + 1] = line + 32;
    rig.sink->records(rig.sink, 0, words, words + 2000);
    for (int i = 0; i < 300; i++)
        rig_load(&rig, line + 32);
    struct sim_result *result = sim_finish(rig.sim);
    assert_int_equal(result->shared_lines.count, 1);
    assert_int_equal(result->shared_lines.items[0].offsets.count, 3);
    const struct sim_shared_offset *offsets = result->shared_lines.items[0].offsets.items;
    const uint64_t expected[3][5] = {
        {32, 0, 1000, 0, 300}, {44, 0, 1000, 300, 0}, {32, 300, 0, 0, 0}};
    for (size_t i = 0; i < 3; i++) {
        const uint64_t found[] = {offsets[i].object_offset, offsets[i].loads, offsets[i].stores,
                                  offsets[i].false_stores, offsets[i].true_stores};
        assert_memory_equal(found, expected[i], sizeof found);
    }
    assert_int_not_equal(offsets[0].site, offsets[1].site);
    sim_result_delete(result);
}

// Each pass over 2,000 rows overflows the cache.
static enum refetch refetch_of(uint64_t row_bytes, uint64_t passes, uint64_t shift) {
    struct rig rig = rig_start("", WHY);
    add_variable(&rig, "rows", 1 << 20, 2000 * row_bytes);
    for (uint64_t pass = 0; pass < passes; pass++)
        for (uint64_t row = 0; row < 2000; row++)
            rig_load(&rig, (1 << 20) + row * row_bytes + pass * shift);
    struct sim_result *result = sim_finish(rig.sim);
    enum refetch refetch = row_of(result, "rows")->refetch;
    sim_result_delete(result);
    return refetch;
}

TEST(columns_are_told_from_records) {
    for (uint64_t row_bytes = 64; row_bytes < 5000; row_bytes += 152) {
        assert_int_equal(refetch_of(row_bytes, 8, 8), REFETCH_OTHER_BYTES);
        assert_int_equal(refetch_of(row_bytes, 2, 0), REFETCH_SAME_BYTES);
        assert_int_equal(refetch_of(row_bytes, 1, 0), REFETCH_NONE);
    }
}

TEST(a_request_for_huge_pages_holds_for_its_range_until_it_is_undone) {
    static const char *const names[] = {"asked", "declined", "remapped", "elsewhere"};
    const uint64_t size = 1 << 21;
    struct rig rig = rig_start("", WHY);
    rig_event(&rig, (struct stream_event){STREAM_HUGE_PAGES, .start = size, .length = 3 * size});
    rig_event(&rig, (struct stream_event){STREAM_SMALL_PAGES, .start = 2 * size, .length = size});
    rig_event(&rig, (struct stream_event){STREAM_MAP, .start = 3 * size, .length = size});
    for (uint64_t i = 0; i < 4; i++) {
        add_variable(&rig, names[i], (i + 1) * size, size);
        rig_load(&rig, (i + 1) * size);
    }
    struct sim_result *result = sim_finish(rig.sim);
    for (size_t i = 0; i < 4; i++)
        assert_int_equal(row_of(result, names[i])->huge_pages, i == 0);
    sim_result_delete(result);
}

TEST(misses_are_charged_to_the_stack_that_made_them) {
    struct rig rig = rig_start("", (struct sim_options){.call_stacks = true});
    for (uint64_t i = 0; i < 10; i++) {
        rig_event(&rig,
                  (struct stream_event){.kind = STREAM_CALL, .site = {.offset = i < 3 ? 7 : 9}});
        rig_load(&rig, 64 * i);
        rig_event(&rig, (struct stream_event){.kind = STREAM_RETURN});
    }
    struct sim_result *result = sim_finish(rig.sim);
    assert_int_equal(result->stack_rows.count, 2);
    vector_each (row, &result->stack_rows) {
        struct metrics metrics;
        sim_result_counts(result, row->counts, &metrics);
        const struct sim_frame *frame = &result->frames.items[row->frame];
        assert_int_equal(frame->parent, 0);
        assert_int_equal(L1D(metrics, MISSES), frame->call.offset == 7 ? 3 : 7);
    }
    sim_result_delete(result);
}

// Blocks of all sizes come and go inside an arena, beside an array that names each byte's block.
TEST(the_object_map_follows_an_allocator) {
    enum {
        GRAINS = 4096,
        GRAIN = 48,
        ARENA = SIM_FIRST_OBJECT
    };
    static uint32_t start_of[GRAINS + 1];
    struct object_map *map = object_map_new(NULL);
    object_map_set(map, GRAIN, GRAINS * GRAIN, ARENA);
    for (uint64_t round = 0, seed = 1; round < 20000; round++) {
        uint32_t grain = 2 + test_random(&seed) % (GRAINS - 2), start = start_of[grain],
                 end = grain;
        struct object_place place = object_map_find(map, grain * GRAIN + round % GRAIN);
        assert_int_equal(place.object, ARENA + start);
        assert_int_equal(place.start, start ? start * GRAIN : GRAIN);
        if (start) {
            object_map_end_block(map, start * GRAIN);
            for (end = start; start_of[end] == start; end++)
                start_of[end] = 0;
            continue;
        }
        for (uint32_t most = round % 8 ? 5 : 400; most-- && end < GRAINS && !start_of[end]; end++)
            start_of[end] = grain;
        object_map_set(map, grain * GRAIN, end * GRAIN, ARENA + grain);
    }
    struct object_map *child = object_map_new(map);
    object_map_set(map, 0, UINT64_MAX, SIM_OBJECT_UNKNOWN);
    for (uint32_t grain = 1; grain < GRAINS; grain++) {
        assert_int_equal(object_map_find(map, grain * GRAIN).object, SIM_OBJECT_UNKNOWN);
        assert_int_equal(object_map_find(child, grain * GRAIN).object, ARENA + start_of[grain]);
    }
    object_map_delete(map);
    object_map_delete(child);
}
