// The CPUs that the calling thread may use.
#pragma once

#include <sys/types.h>

// How many it can keep busy: no more than its cgroup's quota pays for, and at least 1.
unsigned cpus_allowed(void);
// The CPU on which a thread last ran, or -1.
int cpus_of_thread(pid_t pid, pid_t tid);
// Its letter in proc(5), such as R for runnable and S for asleep; or 0.
char cpus_thread_state(pid_t pid, pid_t tid);
// Moves the calling thread elsewhere if it is on that CPU, without binding it.
//
// Two threads that keep waking each other tend to stay on one CPU while another is idle, above all
// in a virtual machine, where an idle CPU looks preempted. Once apart, they stay apart.
void cpus_leave(int cpu);
