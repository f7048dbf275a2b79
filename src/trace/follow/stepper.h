// The step engine: runs a thread one instruction at a time, at the program's own addresses.
#pragma once

#include "trace/follow/tracee.h"

struct stepper *stepper_new(void);
void stepper_delete(struct stepper *stepper);

// Resumes a stopped, native thread for its next instruction. If that could be done without
// running it, the thread stays stopped, with `resumed` false.
bool stepper_resume(struct thread *thread, bool *resumed, struct error *error);

enum step_result {
    STEP_RESUMED, // the instruction needs more steps, and the thread is running again
    STEP_DONE,    // the signal was ours, or is held for later
    STEP_SIGNAL,  // the signal is the program's
};

// For a signal that stops a thread in THREAD_STEPPING or THREAD_UNSTEPPED.
bool stepper_on_signal(struct thread *thread, const siginfo_t *info, enum step_result *result,
                       struct error *error);
// For a thread in THREAD_ENTERING that has entered its system call. Fills in `thread->call`.
bool stepper_on_syscall(struct thread *thread, struct error *error);

// Gives the thread its own signal mask back. Call it before resuming the thread in any other way.
void stepper_pause(struct thread *thread);
