// What the number at the start of a record means. Numbers are handed to caches in slabs.
#pragma once

#include "base/map.h"
#include "trace/translate/planner.h"

enum record_kind {
    RECORD_NONE,
    RECORD_UNDEFINED, // for the sink, which is told of an exit only when it is first taken
    RECORD_DEFINED,
    RECORD_SPECIAL,
    RECORD_MASKED,  // special too, but see x86_64/masked.c
    RECORD_COUNTED, // an exit of a sampling copy, which only serves to find superblocks
    RECORD_MARK,
    RECORD_PROBE,
    RECORD_TIME_BEFORE, // see x86_64/timestamps.h
    RECORD_TIME_AFTER,
};

struct record_type {
    struct translated_block *block;
    uint8_t kind;
    uint8_t words;
    uint8_t instructions; // how far along the block's path it reaches
    union {
        uint8_t change; // enum frame_change, of a mark
        uint8_t lanes;  // of RECORD_MASKED and of its spans
        uint8_t sync;   // enum sync_kind, of a timestamp
    };
    union {
        uint32_t span_table; // of RECORD_MASKED: its offset in the cache, or 0
        int32_t site;        // of a mark, from the block's address
        struct {             // of a record for the sink, in a program with threads
            uint32_t first_store : 23, store_count : 7; // in the cache's `stores`
            uint32_t changes_memory : 1;                // outside its frame
            uint32_t retries_lock : 1; // the next atomic does, in a helper: see call_retries_lock
        };
    };
    // For superblock.h: how often it was sampled, and the first number of the block that most often
    // came next, with its lead over all others.
    uint16_t samples, lead;
    uint32_t follower;
};

static inline bool record_is_for_sink(const struct record_type *type) {
    return type->kind == RECORD_UNDEFINED || type->kind == RECORD_DEFINED;
}

static inline bool record_is_timestamp(const struct record_type *type) {
    return type->kind >= RECORD_TIME_BEFORE;
}

// One that could release a lock or set a flag. Its address is as in struct block_access.
struct scalar_store {
    uint64_t offset;
    uint8_t slot;
};

// A call or a return that a record tells of: see record_calls.h.
struct record_call {
    struct block_access stack; // where the return address is
    struct stream_site site;
    bool returns;
    bool last; // of its record
};

struct numbers {
    VECTOR(struct record_type) types;
    VECTOR(uint32_t) first_calls; // by number: an index plus one in its cache's `calls`, or 0
    VECTOR(uint32_t) free_slabs;
};

enum {
    RECENT_SPAN_BITS = 8
};

// One cache's share.
struct number_supply {
    VECTOR(uint32_t) slabs;
    uint32_t next, end;
    VECTOR(struct scalar_store) stores;
    VECTOR(struct record_call) calls;
    struct map spans; // the numbers that masked_renumber has taken
    struct recent_span {
        uint64_t mask;
        uint32_t number, span;
    } recent_spans[1 << RECENT_SPAN_BITS];
};

// Both fail if the stream has no numbers left. The second sets the block's first number.
bool numbers_take(struct numbers *numbers, struct number_supply *supply, unsigned count,
                  uint32_t *first, struct error *error);
bool numbers_assign(struct numbers *numbers, struct number_supply *supply, const struct plan *plan,
                    struct translated_block *block, struct error *error);
// The sink forgets them.
void numbers_take_back(struct numbers *numbers, struct number_supply *supply,
                       struct stream_sink *sink);
void numbers_free(struct numbers *numbers);
