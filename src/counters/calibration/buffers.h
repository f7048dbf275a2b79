// The memory that the probes read. In `near` and `far`, the second word of every line is 0.
#pragma once

#include "sim/machine/machine.h"

enum {
    BUFFER_PAGE = 4096,
    FAR_CHAIN_LINKS = 512, // few enough pages for any second-level TLB
    ZERO_WORD = 8,         // its offset in a line
};

struct buffer {
    char *start;
    size_t size;
};

struct buffers {
    struct buffer near;  // a few times the last cache: reading it all evicts the others
    struct buffer far;   // larger still, so that a line is in memory when its turn comes
    struct buffer paged; // never on huge pages, which the other two ask for
    size_t far_chains_used;
};

bool buffers_map(struct buffers *buffers, const struct machine *host, size_t paged_size,
                 struct error *error);
void buffers_unmap(struct buffers *buffers);

// Takes the next cycle of FAR_CHAIN_LINKS pointers in `far`, each in a page of its own, and brings
// those pages into the TLB. Gives `count` links that are evenly spaced along it.
void buffers_next_far_chain(struct buffers *buffers, void **links, size_t count);
