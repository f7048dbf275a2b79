// Ctrl-C and its like, while programs are being measured, and between and after runs.
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

// Between these two, SIGINT, SIGQUIT, SIGTERM and SIGHUP are noted and do not end this process.
void interrupt_catch(void);
void interrupt_release(void);

// Passes signals on to this process, unless the terminal has sent them to it already. 0 for none.
void interrupt_forward_to(pid_t process);
// How many have arrived, and the last of them.
int interrupt_count(void);
int interrupt_signal(void);
// Counts one that the tracer's own handler took.
void interrupt_note(int number);

// Installs the handler for the time outside runs, for each of the signals that is not ignored.
void interrupt_handle_with(void (*handler)(int, siginfo_t *, void *));
// From now on there are counts that such a handler should not throw away. interrupt_catch calls it.
void interrupt_protect_counts(void);
bool interrupt_would_lose_counts(void);
// That handler has let a signal wait. It counts as having arrived, and no further run starts.
void interrupt_defer(int number);
int interrupt_deferred(void); // that signal, or 0
