// Finds lines that threads share, from the bytes that each of them touches.
//
// The bytes are collected for free while a line stays in a thread's l1d. To bound the table, a line
// is listed only after a stay that was busy or that another thread's store ended; so it is listed
// both when threads take long turns and when they take short ones.
#pragma once

#include "sim/why/why.h"

struct sharing *sharing_new(void);
// Adds the lines that are worth reporting to the result, and frees `sharing`.
void sharing_finish(struct sim *sim, struct process *process);
// Puts the result's lines in order, and keeps the most accessed.
void sharing_rank(struct sim_result *result);

void sharing_add_stay(struct core *core, const struct line_note *note, bool invalidated);
// Threads that start later never share a line with this one.
void sharing_end_thread(const struct core *core);
