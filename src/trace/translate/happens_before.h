// Says which records of other threads must be simulated before a thread goes past an acquire: those
// up to each *release* that really came earlier. A release is a store to the acquire's address, or
// a system call that acts on it. Threads that use different addresses are left unordered.
#pragma once

#include "trace/translate/ring.h"

// What an instruction between two timestamps does. A system call has its futex as its address, or
// else KERNEL_CHANNEL, which stands for all pipes, sockets and their like.
struct sync_operation {
    uint64_t address;
    bool releases, acquires;
};
enum {
    KERNEL_CHANNEL = 0
};

struct sync_operation sync_operation_of(enum sync_kind kind, const struct timestamp *before);

// One thread's records that are yet to be simulated.
struct pending_records {
    struct code_cache *cache;
    uint64_t time;                   // of the last timestamp that has been read
    struct sync_operation operation; // if that was the first of two, and otherwise all zeroes
    uint64_t horizon;                // the index answers for the acquires before this position
};

struct release {
    uint64_t time;     // no later than it really happened
    uint64_t position; // in its ring, just after it
    uint32_t next;     // by the same thread to the same address, or 0
};

struct release_list {
    struct pending_records *owner;
    uint32_t first, last;
    uint32_t next; // another thread's to the same address, or 0
};

// All zeroes is an empty one. It holds only the releases that some pending acquire could see.
struct release_index {
    VECTOR(struct release) releases;
    VECTOR(struct release_list) lists;
    struct map by_address;
    uint8_t filter[4096]; // by a hash of the address
};

void release_index_build(struct release_index *index, struct pending_records *const *threads,
                         size_t count);
// A thread that has to be read as far as `*position` before `acquirer` goes on, or NULL.
struct pending_records *release_index_find(struct release_index *index,
                                           const struct pending_records *acquirer, uint64_t time,
                                           uint64_t *position);
void release_index_free(struct release_index *index);
