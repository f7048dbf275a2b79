// Gives a thread a cache, and maps that into the program through system calls that the thread is
// made to execute.
#pragma once

#include "trace/translate/code_cache.h"

// Takes one that an ended thread has left, or makes one.
bool attach_cache(struct thread *thread, struct error *error);
// Resumes the thread in the next call that its cache needs. It stays stopped, with `resumed` false,
// if the program has no system-call instruction to borrow.
void attach_continue(struct thread *thread, bool *resumed);
