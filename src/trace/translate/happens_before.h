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

// How far a pass over a thread's records has come.
struct scan_point {
    uint64_t position;
    uint64_t time;                   // of the last timestamp
    struct sync_operation operation; // if that was the first of two, and otherwise all zeroes
};

// One thread's records that are yet to be simulated.
struct pending_records {
    struct code_cache *cache;
    struct scan_point read; // its position is the cache's
    uint64_t horizon;       // the index answers for the acquires before this position
    // The index's own:
    struct scan_point watched, indexed;
    uint64_t last_acquire; // its time
};

// Moves the point past a timestamp.
void scan_point_pass(struct scan_point *point, const struct ring_iterator *at);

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

// All zeroes is an empty one. It holds only the releases to addresses that have been acquired.
struct release_index {
    VECTOR(struct release) releases;
    VECTOR(struct release_list) lists;
    struct map by_address;
    uint8_t filter[4096];                   // by a hash of the address
    size_t fresh_addresses, fresh_releases; // how many it had just after it was last emptied
    bool is_current;                        // clear it when a thread has gone
};

// Takes in what the threads have recorded since the last time. Those with no records may be left
// out.
void release_index_update(struct release_index *index, struct pending_records *const *threads,
                          size_t count);
// A thread that has to be read as far as `*position` before `acquirer` goes on, or NULL.
struct pending_records *release_index_find(struct release_index *index,
                                           const struct pending_records *acquirer, uint64_t time,
                                           uint64_t *position);
void release_index_free(struct release_index *index);
