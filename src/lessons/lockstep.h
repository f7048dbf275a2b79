// A sink that makes a program's worker threads take strict turns, each of which ends with a store,
// since an add may take several instructions. In a live run their order depends on the scheduler,
// and no formula can predict that.
//
// It keeps the workers' accesses until the first thread ends and drops their other instructions,
// so it is only for short workloads whose data misses are wanted.
#pragma once

#include "sim/stream/stream.h"

struct stream_sink *lockstep_new(struct stream_sink *next);
void lockstep_delete(struct stream_sink *sink);
