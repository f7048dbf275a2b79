#include "sim/fanout.h"

#include "base/cpus.h"
#include "base/thread.h"
#include "base/vector.h"

#include <sched.h>

enum {
    // Waking a thread costs about as much as simulating this many words of records.
    SHARED_BATCH_WORDS = 4096,
};

struct fanout {
    struct stream_sink sink;
    struct stream_sink **sinks;
    size_t count;

    VECTOR(pthread_t) workers;
    pthread_mutex_t lock;
    pthread_cond_t posted, drained;
    bool closing;
    int posters_cpu;
    // The batch in hand. Sinks from `next` on have yet to start it, and `pending` to finish it.
    uint32_t thread;
    const uint64_t *words, *end, *stop;
    size_t next, pending;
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

// Feeds the batch to sinks that nobody has taken yet. The caller holds the lock.
static void take_sinks(struct fanout *fanout) {
    while (fanout->next < fanout->count) {
        struct stream_sink *sink = fanout->sinks[fanout->next++];
        pthread_mutex_unlock(&fanout->lock);
        const uint64_t *stop = sink->records(sink, fanout->thread, fanout->words, fanout->end);
        pthread_mutex_lock(&fanout->lock);
        // All stop at the same word, unless the traced program is overwriting its own records.
        if (stop < fanout->stop)
            fanout->stop = stop;
        if (--fanout->pending == 0)
            pthread_cond_signal(&fanout->drained);
    }
}

static void *work(void *argument) {
    struct fanout *fanout = argument;
    pthread_mutex_lock(&fanout->lock);
    for (take_sinks(fanout); !fanout->closing; take_sinks(fanout)) {
        pthread_cond_wait(&fanout->posted, &fanout->lock);
        cpus_leave(fanout->posters_cpu);
    }
    pthread_mutex_unlock(&fanout->lock);
    return NULL;
}

static const uint64_t *on_records(struct stream_sink *sink, uint32_t thread, const uint64_t *words,
                                  const uint64_t *end) {
    struct fanout *fanout = (struct fanout *)sink;
    if (!fanout->workers.count || end - words < SHARED_BATCH_WORDS) {
        for (size_t i = 0; i < fanout->count; i++)
            end = fanout->sinks[i]->records(fanout->sinks[i], thread, words, end);
        return end;
    }
    pthread_mutex_lock(&fanout->lock);
    fanout->posters_cpu = sched_getcpu();
    fanout->thread = thread;
    fanout->words = words;
    fanout->end = fanout->stop = end;
    fanout->next = 0;
    fanout->pending = fanout->count;
    pthread_cond_broadcast(&fanout->posted);
    take_sinks(fanout);
    while (fanout->pending)
        pthread_cond_wait(&fanout->drained, &fanout->lock);
    pthread_mutex_unlock(&fanout->lock);
    return fanout->stop;
}

// If one cannot be started, the others do its share.
static void start_workers(struct fanout *fanout, unsigned threads) {
    pthread_t worker;
    for (size_t i = 1; i < threads && i < fanout->count; i++)
        if (thread_start(&worker, work, fanout) == 0)
            vector_push(&fanout->workers, worker);
}

struct fanout *fanout_new(struct stream_sink *const *sinks, size_t count, unsigned threads) {
    struct fanout *fanout = memory_new(1, sizeof *fanout);
    *fanout = (struct fanout){
        .sink = {.event = on_event,
                 .step = on_step,
                 .define = on_define,
                 .forget = on_forget,
                 .records = on_records},
        .sinks = memory_copy(sinks, count, sizeof *sinks),
        .count = count,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .posted = PTHREAD_COND_INITIALIZER,
        .drained = PTHREAD_COND_INITIALIZER,
        .next = count,
    };
    start_workers(fanout, threads);
    return fanout;
}

void fanout_delete(struct fanout *fanout) {
    pthread_mutex_lock(&fanout->lock);
    fanout->closing = true;
    pthread_cond_broadcast(&fanout->posted);
    pthread_mutex_unlock(&fanout->lock);
    vector_each (worker, &fanout->workers)
        pthread_join(*worker, NULL);
    vector_free(&fanout->workers);
    free(fanout->sinks);
    free(fanout);
}

struct stream_sink *fanout_sink(struct fanout *fanout) {
    return &fanout->sink;
}
