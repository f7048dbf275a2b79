// Decides what a thread does next, each time that it stops.
#pragma once

#include "trace/follow/tracee.h"

// `status` is what waitpid said about `tid`.
bool stop_handle(struct tracer *tracer, pid_t tid, int status, struct error *error);
