#include "sim/stream/fanout.h"

#include "base/memory.h"
#include "base/workers.h"

enum {
    // Waking a thread costs about as much as simulating this many words of records.
    SHARED_BATCH_WORDS = 4096,
};

struct fanout {
    struct stream_sink sink;
    struct stream_sink **sinks;
    size_t count;

    struct workers *workers;
    // The records in hand, and where each sink stopped in them.
    uint32_t thread;
    const uint64_t *words, *end, **stops;
};

static void on_event(struct stream_sink *sink, const struct stream_event *event) {
    struct fanout *fanout = (struct fanout *)sink;
    for (size_t i = 0; i < fanout->count; i++)
        fanout->sinks[i]->event(fanout->sinks[i], event);
}

static void on_step(struct stream_sink *sink, uint32_t thread, const struct stream_step *step) {
    struct fanout *fanout = (struct fanout *)sink;
    for (size_t i = 0; i < fanout->count; i++)
        fanout->sinks[i]->step(fanout->sinks[i], thread, step);
}

static void on_define(struct stream_sink *sink, const struct stream_block *block) {
    struct fanout *fanout = (struct fanout *)sink;
    for (size_t i = 0; i < fanout->count; i++)
        fanout->sinks[i]->define(fanout->sinks[i], block);
}

static void on_forget(struct stream_sink *sink, uint32_t number) {
    struct fanout *fanout = (struct fanout *)sink;
    for (size_t i = 0; i < fanout->count; i++)
        fanout->sinks[i]->forget(fanout->sinks[i], number);
}

static void feed(void *context, size_t index, uint64_t batch) {
    (void)batch;
    struct fanout *fanout = context;
    struct stream_sink *sink = fanout->sinks[index];
    fanout->stops[index] = sink->records(sink, fanout->thread, fanout->words, fanout->end);
}

// All stop at the same word, unless the traced program is overwriting its own records.
static const uint64_t *on_records(struct stream_sink *sink, uint32_t thread, const uint64_t *words,
                                  const uint64_t *end) {
    struct fanout *fanout = (struct fanout *)sink;
    size_t first = 0;
    for (; first < fanout->count && end - words < SHARED_BATCH_WORDS; first++)
        end = fanout->sinks[first]->records(fanout->sinks[first], thread, words, end);
    if (first)
        return end;
    fanout->thread = thread;
    fanout->words = words;
    fanout->end = end;
    workers_submit(fanout->workers);
    workers_wait(fanout->workers);
    for (size_t i = 0; i < fanout->count; i++)
        end = fanout->stops[i] < end ? fanout->stops[i] : end;
    return end;
}

struct fanout *fanout_new(struct stream_sink *const *sinks, size_t count, unsigned threads) {
    struct fanout *fanout = memory_new(1, sizeof *fanout);
    *fanout = (struct fanout){
        .sink = {on_event, on_step, on_define, on_forget, on_records},
        .sinks = memory_copy(sinks, count, sizeof *sinks),
        .count = count,
        .workers = workers_new(&(struct workers_plan){
            count, (threads < count ? threads : count) - 1, 1, feed, fanout}),
        .stops = memory_new(count, sizeof *fanout->stops),
    };
    return fanout;
}

void fanout_delete(struct fanout *fanout) {
    workers_delete(fanout->workers);
    free(fanout->stops);
    free(fanout->sinks);
    free(fanout);
}

struct stream_sink *fanout_sink(struct fanout *fanout) {
    return &fanout->sink;
}
