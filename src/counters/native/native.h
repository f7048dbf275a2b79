// One native run of a program under counters and, if wanted, one sampler.
#pragma once

#include "counters/native/native_run.h"

// Call it between interrupt_catch and interrupt_release. It reaps every child of the calling
// thread. It waits for children that outlive the program only while they are busy.
bool native_execute(struct native_run *run, struct error *error);
