#include "trace/translate/scheduler.h"

#include "base/clock.h"
#include "base/cpus.h"
#include "sim/machine/machine.h"
#include "trace/translate/happens_before.h"

#include <sys/queue.h>

// A thread spins if it makes so many acquires in a row with no store and few instructions between
// them. It then stands aside for half as long as it has spun already, in the others' instructions.
// A store to what it polls ends that early, but only once, since there may be many.
enum {
    SPIN_ACQUIRES = 8,
    SPIN_DISTANCE = 200,
    LEAST_BACKOFF = 1000,
    MOST_BACKOFF = 16 << 20,
};

// In logical time, as so many instructions. If it were free, a thread that polls the kernel would
// have to make a call for every few instructions of the others.
enum {
    SYSTEM_CALL_COST = 1000
};

// A write may wake any thread that waits for a descriptor, and asking the kernel about one takes
// microseconds. Those that are not asked about rejoin with their first record.
enum {
    CHANNEL_WAKES = 2
};

// In seconds without a record: before we ask whether a thread sleeps outside a system call, as on a
// page fault, and before the others go on without it whatever it does.
static const double fault_patience = 0.002, patience = 1;

enum schedule_state {
    RUNNABLE,
    BLOCKED,  // until it has a record, or is woken
    WAITING,  // until `awaited` has been read up to `resume_at`
    SPINNING, // until the scheduler's `instructions` reach `resume_at`
};

struct scheduled_thread {
    struct pending_records pending; // first, so that a pointer to it is one to this
    struct thread *thread;
    enum schedule_state state;
    TAILQ_ENTRY(scheduled_thread) link; // while it is runnable
    int64_t credit;                     // the instructions left in its turn
    uint64_t exit_futex;

    struct scheduled_thread *awaited;
    uint64_t resume_at;
    uint64_t first_awaited; // the least position in its own ring that another waits for
    bool skips_wait;        // at its next acquire
    bool settled;           // it has recorded all that it did before the horizons were set

    bool retries_lock; // up to its next atomic, whatever that says
    unsigned idle_acquires;
    uint64_t since_acquire; // in instructions
    uint64_t spin_start;    // on the scheduler's clock
    uint64_t known_spins;   // the position up to which it may have spun long ago
    unsigned fresh_spins;   // acquires beyond that
    uint64_t needed_until;  // the last position that a thread waits for which does not spin
    uint64_t polled[2];     // the last addresses, without repetition
    uint64_t watches_from;  // on the scheduler's clock
};

struct scheduler {
    struct tracer *tracer;
    VECTOR(struct scheduled_thread *) threads;
    TAILQ_HEAD(, scheduled_thread) run_queue; // its first has the turn
    size_t awake;                             // how many are not blocked
    int64_t quantum;
    uint64_t instructions, first_resume;
    uint64_t polled_filter; // a bit for each address at which a store may resume a spinner
    bool draining;          // it waits for no thread

    struct release_index releases;
    VECTOR(struct pending_records *) indexed;
    bool settling; // the horizons are set, and the index is yet to be updated

    const struct scheduled_thread *stalled_on;
    uint64_t stalled_at;
    double stalled_since;
};

enum turn_result {
    TURN_GOES_ON, // for this thread or the next
    TURN_STALLED,
    TURN_FAILED,
};

static bool is_spinning(const struct scheduled_thread *thread) {
    return thread->idle_acquires == SPIN_ACQUIRES;
}

// What it has recorded so far does not show that it is spinning still.
static void expect_fresh_spins(struct scheduled_thread *thread) {
    thread->known_spins = thread->pending.cache->committed;
    thread->fresh_spins = 0;
}

static void set_state(struct scheduler *scheduler, struct scheduled_thread *thread,
                      enum schedule_state state) {
    if (thread->state == RUNNABLE)
        TAILQ_REMOVE(&scheduler->run_queue, thread, link);
    if (state == RUNNABLE) {
        TAILQ_INSERT_TAIL(&scheduler->run_queue, thread, link);
        thread->credit = scheduler->quantum + (thread->credit < 0 ? thread->credit : 0);
    }
    if (thread->state == SPINNING)
        expect_fresh_spins(thread);
    scheduler->awake += (size_t)((state != BLOCKED) - (thread->state != BLOCKED));
    thread->state = state;
}

static bool has_records(const struct scheduled_thread *thread) {
    return thread->pending.cache && ring_has_records(thread->pending.cache);
}

static bool is_asking(const struct scheduled_thread *thread) {
    const struct code_cache *cache = thread->pending.cache;
    return cache && cache->control->asking && !cache->interrupted;
}

static bool look(struct scheduler *scheduler, struct scheduled_thread *thread,
                 struct error *error) {
    struct code_cache *cache = thread->thread->cache;
    thread->pending.cache = cache && cache->stage == STAGE_READY ? cache : NULL;
    if (thread->pending.cache && !ring_look(cache, error))
        return false;
    if (thread->state == BLOCKED && (has_records(thread) || is_asking(thread)))
        set_state(scheduler, thread, RUNNABLE);
    return true;
}

static bool look_at_all(struct scheduler *scheduler, struct error *error) {
    vector_each (thread, &scheduler->threads) {
        if (!look(scheduler, *thread, error))
            return false;
    }
    return true;
}

static bool is_in_kernel(const struct scheduled_thread *thread) {
    return thread->thread->state == THREAD_TRANSLATED
               ? thread->pending.cache && thread->pending.cache->control->in_syscall
               : thread->thread->state == THREAD_IN_SYSCALL;
}

// A stop or a death that we are about to hear of does not count, but a process's first thread is
// not reported until the others have ended. Outside a system call, state D is a short wait for a
// page.
static bool is_asleep(const struct scheduled_thread *scheduled) {
    const struct thread *thread = scheduled->thread;
    char state = cpus_thread_state(thread->pid, thread->tid);
    return state == 'S' || (state == 'Z' && thread->tid == thread->pid) ||
           (state == 'D' && is_in_kernel(scheduled));
}

// Whether to go on without a thread that has recorded nothing more.
static bool gives_up_on(struct scheduler *scheduler, const struct scheduled_thread *thread) {
    if (scheduler->draining || thread->thread->state == THREAD_STEPPING)
        return true;
    double now = clock_seconds();
    uint64_t position = thread->pending.cache ? thread->pending.cache->committed : 0;
    if (scheduler->stalled_on != thread || scheduler->stalled_at != position) {
        scheduler->stalled_on = thread;
        scheduler->stalled_at = position;
        scheduler->stalled_since = now;
    }
    double waited = now - scheduler->stalled_since;
    return waited > patience ||
           ((is_in_kernel(thread) || waited > fault_patience) && is_asleep(thread));
}

static bool others_have_work(const struct scheduler *scheduler,
                             const struct scheduled_thread *thread) {
    vector_each (other, &scheduler->threads) {
        if (*other != thread && (has_records(*other) || is_asking(*other)))
            return true;
    }
    return false;
}

static enum turn_result await_records(struct scheduler *scheduler, struct scheduled_thread *thread,
                                      struct error *error) {
    if (!scheduler->draining && (is_asking(thread) || !others_have_work(scheduler, thread) ||
                                 !gives_up_on(scheduler, thread)))
        return TURN_STALLED;
    set_state(scheduler, thread, BLOCKED);
    return scheduler->draining || look(scheduler, thread, error) ? TURN_GOES_ON : TURN_FAILED;
}

// A store is recorded at the end of its block, which the kernel may have yet to run.
static bool has_settled(struct scheduler *scheduler, const struct scheduled_thread *thread) {
    return !thread->pending.cache || thread->pending.cache->committed != thread->pending.horizon ||
           thread->state == BLOCKED || thread->thread->state != THREAD_TRANSLATED ||
           thread->pending.cache->control->asking || is_in_kernel(thread) ||
           gives_up_on(scheduler, thread);
}

static bool set_horizons(struct scheduler *scheduler, struct error *error) {
    if (!look_at_all(scheduler, error))
        return false;
    vector_each (item, &scheduler->threads) {
        struct pending_records *pending = &(*item)->pending;
        pending->horizon = pending->cache ? pending->cache->committed : 0;
        (*item)->settled = false;
    }
    scheduler->settling = true;
    return true;
}

static enum turn_result update_index(struct scheduler *scheduler, struct scheduled_thread *acquirer,
                                     struct error *error) {
    if (!scheduler->settling && !set_horizons(scheduler, error))
        return TURN_FAILED;
    vector_each (item, &scheduler->threads) {
        struct scheduled_thread *thread = *item;
        // The acquirer's own stores matter only to the acquires of others.
        if (thread == acquirer && !others_have_work(scheduler, thread))
            continue;
        if (!thread->settled && !(thread->settled = has_settled(scheduler, thread)))
            return TURN_STALLED;
    }
    if (!look_at_all(scheduler, error))
        return TURN_FAILED;
    scheduler->indexed.count = 0;
    vector_each (thread, &scheduler->threads) {
        if (has_records(*thread))
            vector_push(&scheduler->indexed, &(*thread)->pending);
    }
    release_index_update(&scheduler->releases, scheduler->indexed.items, scheduler->indexed.count);
    scheduler->settling = false;
    return TURN_GOES_ON;
}

static void wait_for(struct scheduler *scheduler, struct scheduled_thread *thread,
                     struct scheduled_thread *awaited, uint64_t position) {
    thread->awaited = awaited;
    thread->resume_at = position;
    set_state(scheduler, thread, WAITING);
    if (position < awaited->first_awaited)
        awaited->first_awaited = position;
    if (!is_spinning(awaited))
        expect_fresh_spins(thread);
    // Threads that spin on one lock wait for each other's attempts, and must not keep each other
    // going.
    if (!is_spinning(thread) && position > awaited->needed_until)
        awaited->needed_until = position;
    if (awaited->state == BLOCKED || (awaited->state == SPINNING && !is_spinning(thread)))
        set_state(scheduler, awaited, RUNNABLE);
}

static void resume_waiters(struct scheduler *scheduler, struct scheduled_thread *awaited,
                           uint64_t position) {
    awaited->first_awaited = UINT64_MAX;
    vector_each (item, &scheduler->threads) {
        struct scheduled_thread *thread = *item;
        if (thread->state != WAITING || thread->awaited != awaited)
            continue;
        if (thread->resume_at <= position)
            set_state(scheduler, thread, RUNNABLE);
        else if (thread->resume_at < awaited->first_awaited)
            awaited->first_awaited = thread->resume_at;
    }
}

static uint64_t filter_bit(uint64_t address) {
    return 1ull << (address >> 2 ^ address >> 8) % 64;
}

static bool watches_stores(const struct scheduler *scheduler,
                           const struct scheduled_thread *thread) {
    return thread->state == SPINNING && thread->watches_from <= scheduler->instructions;
}

static void note_spinner(struct scheduler *scheduler, const struct scheduled_thread *thread) {
    if (thread->resume_at < scheduler->first_resume)
        scheduler->first_resume = thread->resume_at;
    if (watches_stores(scheduler, thread))
        scheduler->polled_filter |= filter_bit(thread->polled[0]) | filter_bit(thread->polled[1]);
}

static void resume_spinners(struct scheduler *scheduler, uint64_t now) {
    scheduler->first_resume = UINT64_MAX;
    scheduler->polled_filter = 0;
    vector_each (item, &scheduler->threads) {
        struct scheduled_thread *thread = *item;
        if (thread->state == SPINNING && thread->resume_at <= now)
            set_state(scheduler, thread, RUNNABLE);
        else if (thread->state == SPINNING)
            note_spinner(scheduler, thread);
    }
}

static void resume_pollers_of(struct scheduler *scheduler, uint64_t address) {
    if (!(scheduler->polled_filter & filter_bit(address)))
        return;
    vector_each (item, &scheduler->threads) {
        struct scheduled_thread *thread = *item;
        if (!watches_stores(scheduler, thread) ||
            (thread->polled[0] != address && thread->polled[1] != address))
            continue;
        thread->watches_from = thread->resume_at;
        set_state(scheduler, thread, RUNNABLE);
        resume_spinners(scheduler, 0); // which resumes no other, but renews the filter
    }
}

// They rejoin now, although the kernel may not run them for a while. One that is still asleep is
// found out in its turn.
static void wake_sleepers(struct scheduler *scheduler, uint64_t address, int64_t most) {
    for (size_t i = 0; most > 0 && i < scheduler->threads.count; i++) {
        struct scheduled_thread *thread = scheduler->threads.items[i];
        if (thread->state == BLOCKED && thread->pending.read.operation.acquires &&
            thread->pending.read.operation.address == address) {
            set_state(scheduler, thread, RUNNABLE);
            most--;
        }
    }
}

// How long a thread spins is the kernel's doing, so spinning takes no logical time. The thread
// stands aside once it is known to have spun since it last rejoined.
static void note_spin(struct scheduler *scheduler, struct scheduled_thread *thread,
                      enum sync_kind kind) {
    const struct code_cache *cache = thread->pending.cache;
    uint64_t since_acquire = thread->since_acquire;
    thread->since_acquire = 0;
    if (kind == SYNC_ATOMIC || since_acquire > SPIN_DISTANCE) {
        thread->idle_acquires = 0;
        return;
    }
    if (!is_spinning(thread)) {
        thread->idle_acquires++;
        thread->spin_start = scheduler->instructions;
        expect_fresh_spins(thread);
        thread->watches_from = 0;
        return;
    }
    thread->credit += (int64_t)since_acquire;
    thread->fresh_spins += cache->position > thread->known_spins;
    if (thread->fresh_spins < SPIN_ACQUIRES || cache->position < thread->needed_until)
        return;
    uint64_t backoff = (scheduler->instructions - thread->spin_start) / 2;
    backoff = backoff < LEAST_BACKOFF ? LEAST_BACKOFF : backoff;
    thread->resume_at = scheduler->instructions + (backoff < MOST_BACKOFF ? backoff : MOST_BACKOFF);
    if (thread->watches_from > scheduler->instructions)
        thread->resume_at = thread->watches_from;
    set_state(scheduler, thread, SPINNING);
    note_spinner(scheduler, thread);
}

// Without LSE, a helper's load comes before its atomic.
static enum sync_kind take_sync_kind(struct scheduled_thread *thread, enum sync_kind kind) {
    bool retries = thread->retries_lock && kind == SYNC_ATOMIC;
    thread->retries_lock &= kind == SYNC_ACQUIRE;
    return retries ? SYNC_LOCK_RETRY : kind;
}

static enum turn_result pass_timestamp(struct scheduler *scheduler, struct scheduled_thread *thread,
                                       const struct ring_iterator *at, struct error *error) {
    struct pending_records *pending = &thread->pending;
    struct timestamp stamp = ring_timestamp(at);
    bool is_after = at->type->kind == RECORD_TIME_AFTER;
    if (is_after && pending->read.operation.acquires && !thread->skips_wait) {
        if (scheduler->settling || at->end > pending->horizon)
            return update_index(scheduler, thread, error);
        uint64_t position;
        struct pending_records *releaser =
            release_index_find(&scheduler->releases, pending, stamp.time, &position);
        if (releaser) {
            wait_for(scheduler, thread, (struct scheduled_thread *)releaser, position);
            return TURN_GOES_ON;
        }
    }
    ring_skip(pending->cache, at);
    struct sync_operation operation = pending->read.operation;
    scan_point_pass(&pending->read, at);
    if (!is_after)
        return TURN_GOES_ON;
    thread->skips_wait = false;
    enum sync_kind kind = take_sync_kind(thread, at->type->sync);
    if (kind == SYNC_ATOMIC)
        resume_pollers_of(scheduler, operation.address);
    if (kind != SYNC_SYSTEM_CALL && operation.address != thread->polled[0]) {
        thread->polled[1] = thread->polled[0];
        thread->polled[0] = operation.address;
    }
    if (kind == SYNC_SYSTEM_CALL && operation.releases)
        wake_sleepers(scheduler, operation.address,
                      operation.address == KERNEL_CHANNEL ? CHANNEL_WAKES : (int32_t)stamp.value);
    if (kind == SYNC_SYSTEM_CALL && !is_spinning(thread))
        thread->credit -= SYSTEM_CALL_COST;
    if (kind != SYNC_ACQUIRE)
        note_spin(scheduler, thread, kind);
    return TURN_GOES_ON;
}

// Charges the thread for its records up to the end of its turn or the next timestamp, and returns
// how many words those have.
static size_t charge_for_records(struct scheduler *scheduler, struct scheduled_thread *thread,
                                 struct ring_iterator at) {
    size_t words = 0;
    int64_t instructions = 0;
    bool stores = false;
    do {
        words += at.type->words;
        instructions += at.type->instructions;
        stores |= record_is_for_sink(at.type) && at.type->changes_memory;
        thread->retries_lock |= record_is_for_sink(at.type) && at.type->retries_lock;
        for (size_t i = 0; scheduler->polled_filter && i < ring_store_count(&at); i++)
            resume_pollers_of(scheduler, ring_store_address(&at, i));
    } while (instructions < thread->credit && words < SLICE_WORDS && ring_next(&at) &&
             !record_is_timestamp(at.type));
    thread->credit -= instructions;
    thread->since_acquire += (uint64_t)instructions;
    if (stores || thread->since_acquire > SPIN_DISTANCE)
        thread->idle_acquires = 0;
    if (!is_spinning(thread))
        scheduler->instructions += (uint64_t)instructions;
    return words;
}

// With nobody to take turns with, its instructions need not be counted.
static size_t words_to_run_alone(struct scheduled_thread *thread) {
    uint64_t words = (thread->first_awaited - thread->pending.cache->position) / sizeof(uint64_t);
    thread->idle_acquires = 0;
    return words < STREAM_MAX_RECORD_WORDS ? STREAM_MAX_RECORD_WORDS
           : words < SLICE_WORDS           ? words
                                           : SLICE_WORDS;
}

static enum turn_result read_next(struct scheduler *scheduler, struct scheduled_thread *thread,
                                  struct error *error) {
    struct code_cache *cache = thread->pending.cache;
    struct ring_iterator at = ring_begin(cache);
    size_t words = SLICE_WORDS;
    if (ring_next(&at)) {
        if (record_is_timestamp(at.type))
            return pass_timestamp(scheduler, thread, &at, error);
        words = TAILQ_NEXT(thread, link) || scheduler->first_resume != UINT64_MAX
                    ? charge_for_records(scheduler, thread, at)
                    : words_to_run_alone(thread);
    }
    return ring_read(cache, words, error) ? TURN_GOES_ON : TURN_FAILED;
}

// Threads wait for each other in a circle only if their clocks disagree.
static bool fill_run_queue(struct scheduler *scheduler) {
    if (scheduler->awake)
        resume_spinners(scheduler, UINT64_MAX);
    for (size_t i = 0; scheduler->awake && TAILQ_EMPTY(&scheduler->run_queue); i++) {
        struct scheduled_thread *thread = scheduler->threads.items[i];
        if ((thread->skips_wait = thread->state == WAITING))
            set_state(scheduler, thread, RUNNABLE);
    }
    return scheduler->awake;
}

static enum turn_result advance(struct scheduler *scheduler, struct error *error) {
    if (TAILQ_EMPTY(&scheduler->run_queue) && !fill_run_queue(scheduler))
        return TURN_STALLED;
    struct scheduled_thread *thread = TAILQ_FIRST(&scheduler->run_queue);
    if (thread->credit <= 0) {
        set_state(scheduler, thread, RUNNABLE);
        if (scheduler->instructions >= scheduler->first_resume)
            resume_spinners(scheduler, scheduler->instructions);
        return TURN_GOES_ON;
    }
    if (!has_records(thread))
        return await_records(scheduler, thread, error);
    enum turn_result result = read_next(scheduler, thread, error);
    if (thread->pending.cache->position >= thread->first_awaited)
        resume_waiters(scheduler, thread, thread->pending.cache->position);
    return result;
}

bool scheduler_run(struct scheduler *scheduler, enum progress *progress, struct error *error) {
    if (!look_at_all(scheduler, error))
        return false;
    uint64_t start = scheduler->tracer->work;
    enum turn_result result = TURN_GOES_ON;
    while (result == TURN_GOES_ON && scheduler->tracer->work < start + SLICE_WORDS)
        result = advance(scheduler, error);
    const struct scheduled_thread *first = TAILQ_FIRST(&scheduler->run_queue);
    if (scheduler->tracer->work > start || (first && !has_records(first) && is_asking(first)))
        *progress = PROGRESS_MADE;
    else if (*progress == PROGRESS_NONE && others_have_work(scheduler, NULL))
        *progress = PROGRESS_STALLED;
    return result != TURN_FAILED;
}

size_t scheduler_awake(const struct scheduler *scheduler) {
    return scheduler->awake;
}

bool scheduler_claim_turn(struct thread *thread) {
    struct scheduled_thread *scheduled = thread->scheduled;
    if (scheduled != TAILQ_FIRST(&thread->space->scheduler->run_queue) || has_records(scheduled))
        return false;
    scheduled->credit = scheduled->credit < 2 ? 2 : scheduled->credit;
    return true;
}

bool scheduler_drain(struct thread *thread, struct error *error) {
    struct code_cache *cache = thread->cache;
    struct scheduler *scheduler = thread->space->scheduler;
    if (!cache || cache->stage != STAGE_READY)
        return true;
    if (!scheduler)
        return ring_look(cache, error) && ring_read(cache, SIZE_MAX, error) &&
               (!ring_has_records(cache) || cache_damaged(error));
    if (!look(scheduler, thread->scheduled, error) ||
        (ring_has_records(cache) && !look_at_all(scheduler, error)))
        return false;
    scheduler->draining = true;
    enum turn_result result = TURN_GOES_ON;
    for (uint64_t end = cache->committed; result == TURN_GOES_ON && cache->position < end;)
        result = advance(scheduler, error);
    scheduler->draining = false;
    return result == TURN_GOES_ON || (result == TURN_STALLED && cache_damaged(error));
}

static void join(struct scheduler *scheduler, struct thread *thread) {
    struct scheduled_thread *scheduled = thread->scheduled = memory_new(1, sizeof *scheduled);
    *scheduled =
        (struct scheduled_thread){.thread = thread, .state = BLOCKED, .first_awaited = UINT64_MAX};
    vector_push(&scheduler->threads, scheduled);
    set_state(scheduler, scheduled, RUNNABLE);
}

void scheduler_add(struct thread *thread, uint64_t exit_futex) {
    struct address_space *space = thread->space;
    if (!space->scheduler) {
        struct scheduler *scheduler = space->scheduler = memory_new(1, sizeof *scheduler);
        scheduler->tracer = thread->tracer;
        scheduler->quantum = thread->tracer->options->quantum ?: MACHINE_DEFAULT_QUANTUM;
        scheduler->first_resume = UINT64_MAX;
        TAILQ_INIT(&scheduler->run_queue);
        vector_each (other, &thread->tracer->threads) {
            if ((*other)->space == space && *other != thread)
                join(scheduler, *other);
        }
    }
    join(space->scheduler, thread);
    thread->scheduled->exit_futex = exit_futex;
}

void scheduler_remove(struct thread *thread) {
    struct scheduler *scheduler = thread->space->scheduler;
    struct scheduled_thread *scheduled = thread->scheduled;
    resume_waiters(scheduler, scheduled, UINT64_MAX);
    set_state(scheduler, scheduled, BLOCKED);
    size_t kept = 0;
    vector_each (other, &scheduler->threads) {
        (*other)->pending.horizon = 0; // since the index may name the thread
        if (*other != scheduled)
            scheduler->threads.items[kept++] = *other;
    }
    scheduler->threads.count = kept;
    scheduler->settling = scheduler->releases.is_current = false;
    scheduler->stalled_on = NULL;
    if (scheduled->exit_futex)
        wake_sleepers(scheduler, scheduled->exit_futex, 1);
    free(scheduled);
    thread->scheduled = NULL;
}

void scheduler_delete(struct scheduler *scheduler) {
    release_index_free(&scheduler->releases);
    vector_free(&scheduler->indexed);
    vector_free(&scheduler->threads);
    free(scheduler);
}
