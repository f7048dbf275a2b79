#include "base/number.h"
#include "sim/why/spans.h"
#include "support/test.h"

static struct sim_result result;

AFTER_EACH_TEST {
    vector_free(&result.spans);
}

TEST(a_million_neighbouring_blocks_are_one_span) {
    struct span_log *log = span_log_new();
    for (uint64_t block = 0; block < 1000000; block++) {
        uint64_t start = 4096 + 48 * (block * 7919 % 1000000);
        span_log_add(log, (struct sim_span){start, start + 24, 2});
    }
    span_log_finish(log, &result);
    assert_int_equal(result.spans.count, 1);
    assert_int_equal(result.spans.items[0].start, 4096);
    assert_int_equal(result.spans.items[0].end, 4096 + 48 * 999999 + 24);
}

TEST(blocks_that_lie_apart_stay_apart) {
    struct span_log *log = span_log_new();
    for (uint64_t block = 0; block < 1000; block++)
        span_log_add(log, (struct sim_span){100 * block, 100 * block + 50, 2 + block % 2});
    span_log_finish(log, &result);
    assert_int_equal(result.spans.count, 1000);
}

static struct sim_span scattered(uint64_t *seed) {
    uint64_t start = number_random(seed) % (1ULL << 40);
    return (struct sim_span){start, start + 1 + start % 500, 2 + number_random(seed) % 3};
}

static int against_span(const void *key, const void *member) {
    const struct sim_span *block = key, *span = member;
    if (block->object != span->object)
        return block->object < span->object ? -1 : 1;
    return block->start < span->start ? -1 : block->end > span->end;
}

TEST(past_the_limit_every_block_is_still_covered) {
    struct span_log *log = span_log_new();
    uint64_t seed = 1;
    for (int i = 0; i < 200000; i++)
        span_log_add(log, scattered(&seed));
    span_log_finish(log, &result);
    assert_in_range(result.spans.count, 3, SIM_MOST_SPANS + 3);
    seed = 1;
    for (int i = 0; i < 200000; i++) {
        struct sim_span block = scattered(&seed);
        assert_non_null(
            bsearch(&block, result.spans.items, result.spans.count, sizeof block, against_span));
    }
}
