#include "lessons/lockstep.h"

#include "sim/stream/expander.h"

struct lockstep_thread {
    VECTOR(struct stream_step) steps;
    VECTOR(struct access) accesses; // of all the steps, in order
    size_t steps_played, accesses_played;
};

struct lockstep {
    struct expander expander;
    struct stream_sink *next;
    VECTOR(struct lockstep_thread) workers; // by thread
};

static void on_step(struct stream_sink *sink, uint32_t thread, const struct stream_step *step) {
    struct lockstep *lockstep = (struct lockstep *)sink;
    if (thread == 0) {
        lockstep->next->step(lockstep->next, thread, step);
    } else if (step->access_count) {
        struct lockstep_thread *worker = vector_reach(&lockstep->workers, thread);
        vector_push(&worker->steps, *step);
        for (uint32_t i = 0; i < step->access_count; i++)
            vector_push(&worker->accesses, step->accesses[i]);
    }
}

// False if the worker has no step left.
static bool play_turn(struct lockstep *lockstep, struct lockstep_thread *worker) {
    for (bool stored = false; !stored;) {
        if (!worker->steps.items || worker->steps_played == worker->steps.count)
            return false;
        struct stream_step *step = &worker->steps.items[worker->steps_played++];
        step->accesses = worker->accesses.items + worker->accesses_played;
        worker->accesses_played += step->access_count;
        lockstep->next->step(lockstep->next, (uint32_t)(worker - lockstep->workers.items), step);
        stored = step->accesses[step->access_count - 1].kind == ACCESS_STORE;
    }
    return true;
}

static void play_workers(struct lockstep *lockstep) {
    for (bool any = true; any;) {
        any = false;
        vector_each (worker, &lockstep->workers)
            any |= play_turn(lockstep, worker);
    }
}

// The workers' own ends are not passed on, since their work is still to come.
static void on_event(struct stream_sink *sink, const struct stream_event *event) {
    struct lockstep *lockstep = (struct lockstep *)sink;
    if (event->kind != STREAM_THREAD_END)
        lockstep->next->event(lockstep->next, event);
    else if (event->thread == 0)
        play_workers(lockstep);
}

struct stream_sink *lockstep_new(struct stream_sink *next) {
    struct lockstep *lockstep = memory_new(1, sizeof *lockstep);
    expander_open(&lockstep->expander, on_event, on_step);
    lockstep->next = next;
    return &lockstep->expander.sink;
}

void lockstep_delete(struct stream_sink *sink) {
    struct lockstep *lockstep = (struct lockstep *)sink;
    vector_each (worker, &lockstep->workers) {
        vector_free(&worker->steps);
        vector_free(&worker->accesses);
    }
    vector_free(&lockstep->workers);
    expander_close(&lockstep->expander);
    free(lockstep);
}
