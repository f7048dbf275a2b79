// The one way to start a program, so that a traced run and a measured run get the same arguments,
// environment, descriptors and layout. The child waits before its exec, which lets the caller
// attach ptrace or counters first:
//
//     child_start, attach, child_release, wait for it, child_close
#pragma once

#include "base/error.h"

#include <sys/types.h>

struct launch {
    char *const *argv; // argv[0] is looked for on PATH, as a shell would
    const int *stdio;  // the three standard descriptors, or NULL for our own
    // These two make a native run like a simulated one. Children inherit both.
    bool small_pages;  // no transparent huge pages
    bool without_rseq; // rseq fails with ENOSYS, as it does under the tracer
    // Excepts memory that asks for huge pages. Before Linux 6.18, `small_pages` then does nothing.
    bool unless_advised;
};

struct child {
    pid_t pid;
    const char *name;
    int channel;     // carries the release one way, and a failed exec's errno the other
    bool randomised; // the kernel refused to turn address randomisation off
};

// How a program ended.
struct ending {
    int status; // its exit status, or 128 plus the signal
    int signal; // the signal that killed it, or 0
};

// The file that a launch would execute for this name, or NULL. The caller frees it.
char *launch_find_program(const char *name);

// Applies `small_pages` to the calling process.
void launch_limit_pages(const struct launch *launch);

// The child is killed if the calling thread ends first.
bool child_start(struct child *child, const struct launch *launch, struct error *error);
void child_release(struct child *child);
// Waits until the released child has executed its program or failed to, and says which.
bool child_check_exec(struct child *child, struct error *error);
// Kills and reaps a child that the caller has not reaped.
void child_kill(struct child *child);
void child_close(struct child *child);
// A child starts out ignoring the signals that we did at our own start, whatever we did since.
bool child_ignores_signal(int number);

struct ending ending_from_wait(int wait_status);
// Whether the program brought its signal on itself, so that another run may well end the same way.
bool ending_is_crash(struct ending ending);
