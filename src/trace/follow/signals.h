// Passes the program's signals on to it.
#pragma once

#include "trace/follow/tracee.h"

// For a signal that has stopped a native thread. False if it is held back; otherwise the caller
// delivers `info`.
bool signal_admit(struct thread *thread, siginfo_t *info);

// Keeps a signal from the thread until its next system call, or until the given time.
void signal_hold(struct thread *thread, const siginfo_t *info, double until);
bool signals_are_held(const struct thread *thread);
// Sends again those held signals whose time is before `now`.
void signals_release_due(struct thread *thread, double now);
void signals_release_all(struct thread *thread);
void signals_forget(struct thread *thread);
