// Gives our standard input to several programs that run at the same time. A file is opened afresh
// for each. From a pipe, what the hungriest program has asked for is kept, and fed to the others.
#pragma once

#include <poll.h>
#include <stdbool.h>
#include <sys/types.h>

struct shared_input {
    int kept;    // the file itself, or the copy of a pipe's bytes; -1 for a terminal or a device
    off_t start; // in `kept`
    bool piped, ended;
    off_t size; // of the copy
};

// One program's supply.
struct feed {
    int pipe; // -1 if it needs no more attention
    off_t sent;
};

void shared_input_open(struct shared_input *input);
void shared_input_close(struct shared_input *input);

// A descriptor for one program, which the caller closes; or -1. With no `feed`, a pipe's bytes are
// those read so far.
int shared_input_connect(const struct shared_input *input, struct feed *feed);
// What the feed waits for. When that has happened, advance it; false means that input was lost.
struct pollfd feed_wants(const struct shared_input *input, const struct feed *feed);
bool feed_advance(struct shared_input *input, struct feed *feed);
void feed_close(struct feed *feed);
