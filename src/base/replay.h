// Gives every run of a program the same standard input and the same kinds of descriptor, and shows
// the output of the first run only. A program does different work for a terminal, a pipe, a file
// and /dev/null, so a repeat writes to a stand-in of the same kind.
//
//     replay_new, then for each run: replay_begin, run it, replay_end
#pragma once

#include "base/error.h"

struct replay;

// Repeats the three descriptors in `stdio`, or our own if that is NULL.
struct replay *replay_new(const int *stdio);
// The descriptors for the next run, valid until replay_end. NULL on failure.
const int *replay_begin(struct replay *replay, struct error *error);
// Fails if the input could not be kept for the next run.
bool replay_end(struct replay *replay, struct error *error);
// Whether input has gone through a pipe while a run was under way. The program's reads then get
// other pieces in each run.
bool replay_input_was_piecemeal(const struct replay *replay);
void replay_delete(struct replay *replay);
