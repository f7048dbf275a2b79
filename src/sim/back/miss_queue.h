// Carries the front end's requests to the back ends, in batches. Where there are more CPUs, other
// threads take the batches while the front end goes on.
#pragma once

#include "sim/back/back_end.h"

enum {
    BATCH_REQUESTS = 4096,
    QUEUE_PREFETCH = 32, // requests ahead, since another CPU may hold a batch's lines
    QUEUE_BATCHES = 32,  // under way at most: enough to outlast a turn of the program on their CPU
};

struct miss_queue {
    // The open segment. The front end adds lines at `lines.end`, and pages below `pages.start`.
    struct miss_segment open;

    struct back_ends *backs;
    const struct sites *sites;
    unsigned cpus;
    struct workers *workers; // once there is use for them
    uint64_t submitted;      // batches
    unsigned undrained;      // batches in a row, up to the number that makes threads pay
    struct request *requests;
    struct miss_batch {
        VECTOR(struct miss_segment) segments;
    } batches[QUEUE_BATCHES];
};

void miss_queue_init(struct miss_queue *queue, const struct back_end_plan *plan);
// It must be drained.
void miss_queue_free(struct miss_queue *queue);

// Sends the batch on, and opens an empty one.
void miss_queue_pass(struct miss_queue *queue);
// Returns once the back ends have served every request.
void miss_queue_drain(struct miss_queue *queue);
// The same, for a caller that drains it only now and then: the other threads stay in use.
void miss_queue_catch_up(struct miss_queue *queue);
void miss_queue_add_segment(struct miss_queue *queue);

// An empty one may name a thread that has ended.
static inline void miss_queue_close_segment(struct miss_queue *queue) {
    const struct miss_segment *open = &queue->open;
    if (open->lines.start != open->lines.end || open->pages.start != open->pages.end)
        miss_queue_add_segment(queue);
}

// Whether one more lookup might not fit.
static inline bool miss_queue_is_full(const struct miss_queue *queue) {
    return queue->open.lines.end + MOST_REQUESTS >= queue->open.pages.start;
}

// Makes room for one lookup, and says whose it is.
static inline void miss_queue_prepare(struct miss_queue *queue, struct back_thread *thread,
                                      bool counting, uint32_t stack_tally) {
    struct miss_segment *open = &queue->open;
    if (miss_queue_is_full(queue))
        miss_queue_pass(queue);
    if (open->thread == thread && open->counting == counting && open->stack_tally == stack_tally)
        return;
    miss_queue_close_segment(queue);
    open->thread = thread;
    open->counting = counting;
    open->stack_tally = stack_tally;
}
