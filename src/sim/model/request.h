// What one level asks of the next.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum request_kind {
    REQUEST_FILL,     // a demand for the line
    REQUEST_PREFETCH, // a fill that is no demand
    REQUEST_STORE,    // a demand that brings data
    // The level above has replaced the line. Clean ones are sent only where they are of use.
    REQUEST_CLEAN_VICTIM,
    REQUEST_DIRTY_VICTIM,
    REQUEST_WRITE_BACK, // any other dirty data
    // The rest are *controls*, for the one level that they name.
    REQUEST_INVALIDATE, // another thread has stored to the line
    REQUEST_FLUSH,
    REQUEST_CLEAN, // the line is written back if it is dirty, and stays
};

// In a queue. It lies in one line of the level that takes it.
struct request {
    uint64_t address; // for a TLB, the page
    uint32_t tally;
    uint8_t kind;
    uint8_t origin; // of a control, the level that it is for
    // Prefetchers wait for this, so that no line is in flight while they evict.
    uint16_t ends_lookup;
};

// Requests in a queue. The one before `start` may be written to.
struct requests {
    struct request *start, *end;
};

enum {
    PREFETCH_DEPTH = 4, // lines ahead, at most
    // From one lookup in a level: a fill, a victim, a store, and two for each prefetch.
    MOST_REQUESTS = 3 + 2 * PREFETCH_DEPTH,
};
