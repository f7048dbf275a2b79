// Ctrl-C and its like, while programs are being measured.
#pragma once

#include <sys/types.h>

// Between these two, SIGINT, SIGQUIT, SIGTERM and SIGHUP are noted and do not end this process.
void interrupt_catch(void);
void interrupt_release(void);

// Passes signals on to this process, unless the terminal has sent them to it already. 0 for none.
void interrupt_forward_to(pid_t process);
// How many have arrived, and the last of them.
int interrupt_count(void);
int interrupt_signal(void);
