// A record for each line that the L1D or L2 of any member holds, for one thread.
#pragma once

#include "base/hash.h"
#include "base/vector.h"

#include <stdbool.h>
#include <stdint.h>

// A bit for each member.
typedef uint32_t member_mask;

enum private_level {
    PRIVATE_L1D,
    PRIVATE_L2,
    PRIVATE_LEVELS
};

struct holding {
    member_mask held, dirty;
    member_mask touched; // used since it took its place in the set's order
};

#define AGE_PINNED ((uint64_t)1 << 63)

struct record {
    uint64_t line;
    uint32_t next; // in its bucket, or among the free ones
    struct holding levels[PRIVATE_LEVELS];
    // When it left the filter, or AGE_PINNED plus when it came there. Then its last use in each
    // member's L2.
    uint64_t ages[];
};

// A record is named by its first word. Record 0 stands for no line, and is never freed.
struct records {
    VECTOR(uint64_t) words;
    uint32_t record_words, first_free;
    uint32_t *buckets, bucket_mask;
};

void records_init(struct records *records, size_t members);
void records_free(struct records *records);

static inline struct record *record_at(uint64_t *words, uint32_t number) {
    return (struct record *)(words + number);
}

static inline bool record_is_held(const struct record *record) {
    return record->levels[PRIVATE_L1D].held | record->levels[PRIVATE_L2].held;
}

static inline uint32_t *records_bucket(const struct records *records, uint64_t line) {
    return &records->buckets[hash_near(line) & records->bucket_mask];
}

// 0 if there is none.
static inline uint32_t records_find(const struct records *records, uint64_t line) {
    uint32_t number = *records_bucket(records, line);
    while (number && record_at(records->words.items, number)->line != line)
        number = record_at(records->words.items, number)->next;
    return number;
}

// This moves the words. Some level must hold the line before the next call.
uint32_t records_add(struct records *records, uint64_t line);
// Once no level holds it.
void records_remove(struct records *records, uint32_t number);
