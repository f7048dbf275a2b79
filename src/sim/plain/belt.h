// Threads that take numbered batches through several *lanes*. Every lane takes every batch, in
// order, and lanes can work side by side.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    BELT_BATCHES = 64 // under way at most: enough to outlast a turn of the program on their CPU
};

typedef void belt_work(void *context, size_t lane, uint64_t batch);

// NULL if no thread can be started.
struct belt *belt_new(size_t lanes, size_t threads, belt_work *work, void *context);
// Nothing may be under way. NULL is fine.
void belt_delete(struct belt *belt);

// Sends the next batch, counting from 0, and returns once there is room for another.
void belt_send(struct belt *belt);
// Returns once none is under way.
void belt_settle(struct belt *belt);
