// Decides the order in which the sink hears of the threads of one address space. They advance in
// *logical time*, by deficit round robin: each runnable thread in turn gets a quantum of
// instructions, and if it has yet to record them, the others wait. So the order does not depend on
// when the kernel runs them. A thread leaves the run queue while it is blocked in the kernel, while
// it spins, and while an acquire waits for another thread (see happens_before.h).
#pragma once

#include "trace/translate/cache_state.h"

// The space gets a scheduler with its second thread. `exit_futex` is what the kernel wakes when the
// thread ends, or 0.
void scheduler_add(struct thread *thread, uint64_t exit_futex);
// Once its records have been read.
void scheduler_remove(struct thread *thread);
void scheduler_delete(struct scheduler *scheduler);

// How many of its threads are not blocked, at its present time.
size_t scheduler_awake(const struct scheduler *scheduler);

// Reads about a chunk in all, and raises `progress` to what it has made.
bool scheduler_run(struct scheduler *scheduler, enum progress *progress, struct error *error);
// Whether logical time has reached the place where the thread waits for an answer. If so it keeps
// the turn for its next instruction.
bool scheduler_claim_turn(struct thread *thread);
// Reads what the thread has recorded so far, at once: other threads still take their turns, but are
// not waited for. The space need not have a scheduler.
bool scheduler_drain(struct thread *thread, struct error *error);
