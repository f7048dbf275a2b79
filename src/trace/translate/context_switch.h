// Takes a stopped thread into its cache and out again. See translator.h.
#pragma once

#include "trace/translate/code_cache.h"

// Reports the system call that the thread has made from its cache, if we have yet to hear of it.
// `registers` are the program's own, from just after the call.
bool context_switch_report_syscall(struct thread *thread, const struct user_regs_struct *registers,
                                   struct error *error);
