#include "base/workers.h"
#include "support/test.h"

enum {
    CONSUMERS = 3,
    BATCHES = 2000,
    MOST_DEPTH = 32,
};

// Batch n is the number n, in a ring with room for only as many as may be under way.
struct ring {
    size_t depth;
    uint64_t numbers[MOST_DEPTH];
    uint64_t in_order[CONSUMERS]; // how many came when they were due
};

static void consume(void *context, size_t consumer, uint64_t batch) {
    struct ring *ring = context;
    ring->in_order[consumer] += ring->numbers[batch % ring->depth] == ring->in_order[consumer];
}

static void check(size_t threads, size_t depth) {
    struct ring ring = {.depth = depth};
    struct workers *workers =
        workers_new(&(struct workers_plan){CONSUMERS, threads, depth, consume, &ring});
    for (uint64_t batch = 0; batch < BATCHES; batch++) {
        ring.numbers[batch % depth] = batch;
        workers_submit(workers);
    }
    workers_wait(workers);
    for (size_t i = 0; i < CONSUMERS; i++)
        assert_int_equal(ring.in_order[i], BATCHES);
    workers_delete(workers);
}

TEST(every_consumer_takes_every_batch_in_order) {
    for (size_t threads = 0; threads <= CONSUMERS + 1; threads++) {
        check(threads, 1);
        check(threads, MOST_DEPTH);
    }
}
