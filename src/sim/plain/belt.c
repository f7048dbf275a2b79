#include "sim/plain/belt.h"

#include "base/cpus.h"
#include "base/thread.h"
#include "base/vector.h"

#include <sched.h>
#include <stdbool.h>

enum {
    WAKING_BATCHES = 8 // a sleeper is woken once so many are ready for it, since waking is slow
};

struct lane {
    uint64_t done;
    bool busy;
};

struct belt {
    belt_work *work;
    void *context;
    VECTOR(pthread_t) threads;

    pthread_mutex_t lock;
    pthread_cond_t has_work, has_done;
    uint64_t sent;
    uint64_t awaited; // by the sender, of every lane
    size_t started;   // threads
    int senders_cpu;
    bool ending;
    size_t lane_count;
    struct lane lanes[];
};

// From here to belt_new, the caller holds the lock.
static uint64_t done_by_all(const struct belt *belt) {
    uint64_t least = belt->sent;
    for (size_t i = 0; i < belt->lane_count; i++)
        least = belt->lanes[i].done < least ? belt->lanes[i].done : least;
    return least;
}

// A thread keeps to its own lane while it can, whose state is in that CPU's caches.
static struct lane *find_lane(struct belt *belt, size_t own, uint64_t until) {
    for (size_t i = 0; i < belt->lane_count; i++) {
        struct lane *lane = &belt->lanes[(own + i) % belt->lane_count];
        if (!lane->busy && lane->done < until)
            return lane;
    }
    return NULL;
}

static void work_in_lane(struct belt *belt, struct lane *lane, int cpu_to_leave) {
    lane->busy = true;
    pthread_mutex_unlock(&belt->lock);
    cpus_leave(cpu_to_leave);
    belt->work(belt->context, (size_t)(lane - belt->lanes), lane->done);
    pthread_mutex_lock(&belt->lock);
    lane->busy = false;
    if (++lane->done == belt->awaited)
        pthread_cond_signal(&belt->has_done);
}

static void *serve(void *argument) {
    struct belt *belt = argument;
    pthread_mutex_lock(&belt->lock);
    for (size_t own = belt->started++; !belt->ending;) {
        struct lane *lane = find_lane(belt, own, belt->sent);
        if (lane)
            work_in_lane(belt, lane, belt->senders_cpu);
        else
            pthread_cond_wait(&belt->has_work, &belt->lock);
    }
    pthread_mutex_unlock(&belt->lock);
    return NULL;
}

// Where lanes outnumber threads, the sender works rather than sleeps.
static void await(struct belt *belt, uint64_t done) {
    belt->awaited = done;
    pthread_cond_broadcast(&belt->has_work);
    while (done_by_all(belt) < done) {
        struct lane *lane = belt->lane_count > belt->threads.count
                                ? find_lane(belt, belt->lane_count - 1, done)
                                : NULL;
        if (lane)
            work_in_lane(belt, lane, -1);
        else
            pthread_cond_wait(&belt->has_done, &belt->lock);
    }
}

struct belt *belt_new(size_t lanes, size_t threads, belt_work *work, void *context) {
    struct belt *belt = memory_new(1, sizeof *belt + lanes * sizeof *belt->lanes);
    belt->work = work;
    belt->context = context;
    belt->lane_count = lanes;
    pthread_mutex_init(&belt->lock, NULL);
    pthread_cond_init(&belt->has_work, NULL);
    pthread_cond_init(&belt->has_done, NULL);
    pthread_t thread;
    while (belt->threads.count < threads && thread_start(&thread, serve, belt) == 0)
        vector_push(&belt->threads, thread);
    if (belt->threads.count)
        return belt;
    free(belt);
    return NULL;
}

void belt_delete(struct belt *belt) {
    if (!belt)
        return;
    pthread_mutex_lock(&belt->lock);
    belt->ending = true;
    pthread_cond_broadcast(&belt->has_work);
    pthread_mutex_unlock(&belt->lock);
    vector_each (thread, &belt->threads)
        pthread_join(*thread, NULL);
    vector_free(&belt->threads);
    free(belt);
}

void belt_send(struct belt *belt) {
    pthread_mutex_lock(&belt->lock);
    belt->senders_cpu = sched_getcpu();
    belt->sent++;
    uint64_t waiting = belt->sent - done_by_all(belt);
    if (waiting == BELT_BATCHES)
        await(belt, belt->sent - (BELT_BATCHES - WAKING_BATCHES));
    pthread_mutex_unlock(&belt->lock);
    if (waiting >= WAKING_BATCHES)
        pthread_cond_broadcast(&belt->has_work);
}

void belt_settle(struct belt *belt) {
    pthread_mutex_lock(&belt->lock);
    await(belt, belt->sent);
    pthread_mutex_unlock(&belt->lock);
}
