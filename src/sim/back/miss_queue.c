#include "sim/back/miss_queue.h"

#include "base/workers.h"

#include <assert.h>

enum {
    // Without threads, one small batch stays in the host's first level.
    LONE_REQUESTS = 512,
    // Threads pay only once so many of those have passed with no need to drain the queue.
    LONE_BATCHES = 128,
};

static bool uses_workers(const struct miss_queue *queue) {
    return queue->workers && queue->undrained == LONE_BATCHES;
}

// Lines fill a batch from its start, and pages from its end.
static void open_batch(struct miss_queue *queue) {
    size_t index = queue->submitted % QUEUE_BATCHES;
    struct request *start = queue->requests + index * BATCH_REQUESTS + 1;
    struct request *end = start + (uses_workers(queue) ? BATCH_REQUESTS - 1 : LONE_REQUESTS);
    queue->batches[index].segments.count = 0;
    queue->open.lines = (struct requests){start, start};
    queue->open.pages = (struct requests){end, end};
}

void miss_queue_init(struct miss_queue *queue, const struct back_end_plan *plan) {
    *queue = (struct miss_queue){.backs = back_ends_new(plan), plan->sites, plan->cpus};
    queue->requests = memory_new((size_t)QUEUE_BATCHES * BATCH_REQUESTS, sizeof *queue->requests);
    open_batch(queue);
}

void miss_queue_free(struct miss_queue *queue) {
    workers_delete(queue->workers);
    back_ends_delete(queue->backs);
    for (size_t i = 0; i < QUEUE_BATCHES; i++)
        vector_free(&queue->batches[i].segments);
    free(queue->requests);
}

void miss_queue_add_segment(struct miss_queue *queue) {
    struct miss_segment *open = &queue->open;
    assert(open->lines.end <= open->pages.start);
    open->tally_count = (uint32_t)queue->sites->site_of_tally.count;
    vector_push(&queue->batches[queue->submitted % QUEUE_BATCHES].segments, *open);
    open->lines.start = open->lines.end;
    open->pages.end = open->pages.start;
}

static void serve(void *context, size_t share, uint64_t batch) {
    struct miss_queue *queue = context;
    vector_each (segment, &queue->batches[batch % QUEUE_BATCHES].segments)
        back_ends_serve(queue->backs, share, segment);
}

static void serve_here(struct miss_queue *queue) {
    for (size_t share = 0; share < back_ends_shares(queue->backs); share++)
        serve(queue, share, queue->submitted);
}

void miss_queue_pass(struct miss_queue *queue) {
    miss_queue_close_segment(queue);
    if (uses_workers(queue)) {
        queue->submitted++;
        workers_submit(queue->workers);
    } else {
        serve_here(queue);
    }
    if (queue->undrained < LONE_BATCHES && ++queue->undrained == LONE_BATCHES && !queue->workers &&
        queue->cpus > 1)
        queue->workers = workers_new(&(struct workers_plan){
            back_ends_shares(queue->backs), queue->cpus - 1, QUEUE_BATCHES, serve, queue});
    open_batch(queue);
}

void miss_queue_catch_up(struct miss_queue *queue) {
    miss_queue_close_segment(queue);
    if (uses_workers(queue))
        workers_wait(queue->workers);
    serve_here(queue);
    open_batch(queue);
}

void miss_queue_drain(struct miss_queue *queue) {
    miss_queue_catch_up(queue);
    queue->undrained = 0;
    open_batch(queue);
}
