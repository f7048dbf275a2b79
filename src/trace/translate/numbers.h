// What the number at the start of a record means. Numbers are handed to caches in slabs.
#pragma once

#include "trace/translate/planner.h"

enum record_kind {
    RECORD_NONE,
    RECORD_UNDEFINED, // for the sink, which is told of an exit only when it is first taken
    RECORD_DEFINED,
    RECORD_SPECIAL,
    RECORD_MARK,
    RECORD_PROBE,
};

struct record_type {
    const struct block *block;
    uint8_t kind;
    uint8_t words;
    uint8_t instructions; // how far along the block's path it reaches
    uint8_t change;       // enum frame_change, of a mark
    int32_t site;         // of a mark, from the block's address
};

struct numbers {
    VECTOR(struct record_type) types;
    VECTOR(uint32_t) free_slabs;
};

// One cache's share.
struct number_supply {
    VECTOR(uint32_t) slabs;
    uint32_t next, end;
};

// Sets the block's first number. False if the stream has no numbers left.
bool numbers_assign(struct numbers *numbers, struct number_supply *supply, const struct plan *plan,
                    struct block *block);
// The sink forgets them.
void numbers_take_back(struct numbers *numbers, struct number_supply *supply,
                       struct stream_sink *sink);
void numbers_free(struct numbers *numbers);
