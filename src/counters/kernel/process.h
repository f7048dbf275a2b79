// What /proc says about processes.
#pragma once

#include <sys/types.h>

// The caller frees these lists, which end in 0.
pid_t *process_list(void);
pid_t *process_threads(pid_t process);

// A letter such as 'R' or 'Z', or 0 if the task is gone. `parent` may be NULL.
char process_state(pid_t task, pid_t *parent);
// Its page faults so far, in user and kernel mode.
long long process_faults(pid_t process);
