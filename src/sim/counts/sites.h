// Counts by instruction.
#pragma once

#include "sim/counts/tally.h"
#include "sim/stream/stream.h"

struct site {
    uint64_t address, offset;
    uint32_t module;
    uint32_t tally; // for all but the three counts below; made when it is first needed
    uint64_t instructions, loads, stores;
};

enum {
    SITE_CHUNK_BYTES = 32
};

// The sites in a few bytes of code, each as its index plus one.
struct site_chunk {
    uint32_t numbers[SITE_CHUNK_BYTES];
};

// What follows from the instructions alone, whatever the caches hold.
struct run_counts {
    uint64_t instructions, loads, stores;
    uint64_t further_lines, further_pages; // fetched, past the first of each instruction
};

// In the `counts` of a row of the result, this bit makes the rest an index into `stack_counts`.
// Without it they are a tally.
#define STACK_COUNTS 0x80000000U

struct sites {
    VECTOR(struct site) all;
    struct tallies tallies;
    VECTOR(uint32_t) site_of_tally;
    VECTOR(struct stack_counts {
        struct run_counts runs;
        uint32_t tally;
    })
    stack_counts;

    VECTOR(struct site_chunk) chunks;
    VECTOR(struct map) chunks_of_module;
    struct recent_chunk {
        uint64_t key;
        uint32_t module, number;
    } recent[64];
};

struct sites *sites_new(void);
void sites_delete(struct sites *sites);
// Frees what a result does not need.
void sites_close(struct sites *sites);

struct site *sites_find_slowly(struct sites *sites, const struct stream_site *place);

// Adds the site if it is new. The pointer holds until the next call.
static inline struct site *sites_find(struct sites *sites, const struct stream_site *place) {
    uint64_t key = place->offset / SITE_CHUNK_BYTES;
    const struct recent_chunk *recent = &sites->recent[key % COUNT_OF(sites->recent)];
    if (recent->number && recent->key == key && recent->module == place->module) {
        uint32_t number =
            sites->chunks.items[recent->number - 1].numbers[place->offset % SITE_CHUNK_BYTES];
        if (number)
            return &sites->all.items[number - 1];
    }
    return sites_find_slowly(sites, place);
}

// A further tally of the site with this index, for a part of its counts.
uint32_t sites_new_tally(struct sites *sites, uint32_t index);

static inline struct site *sites_of_tally(const struct sites *sites, uint32_t tally) {
    return &sites->all.items[sites->site_of_tally.items[tally]];
}

static inline struct stream_site site_place(const struct site *site) {
    return (struct stream_site){site->address, site->offset, site->module};
}

static inline uint32_t sites_tally(struct sites *sites, struct site *site) {
    if (!site->tally)
        site->tally = sites_new_tally(sites, (uint32_t)(site - sites->all.items));
    return site->tally;
}
