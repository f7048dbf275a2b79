// What each instruction did to each object. A row's tally takes charges in place of its parent, the
// site's own, and is added to that at the end.
#pragma once

#include "sim/counts/result.h"
#include "sim/counts/sites.h"
#include "sim/why/object_map.h"
#include "sim/why/refetches.h"

// Finds the commonest of a stream of values in constant room (Misra and Gries). Counts are exact
// while there are no more values than candidates, and otherwise too low.
struct vote {
    int64_t candidates[3];
    uint64_t counts[3];
};

struct data_row {
    uint32_t parent, tally, object;
    uint64_t first_offset;
    uint64_t fetched_bytes, used_bytes, evictions;
    struct vote strides, evictors;
    struct refetches refetches;
    int64_t huge_lead; // its lookups in huge pages, as causes.h means that, less those elsewhere
};

struct data_rows {
    VECTOR(struct data_row) all;
    struct map by_parent_and_object;
    struct recent_row {
        uint64_t key;
        uint32_t number, tally; // the row's index plus one, and its tally
    } recent[16384];
};

void vote_add(struct vote *vote, int64_t value);

static inline void vote_cast(struct vote *vote, int64_t value) {
    if (vote->candidates[0] == value)
        vote->counts[0]++;
    else if (vote->candidates[1] == value)
        vote->counts[1]++;
    else
        vote_add(vote, value);
}

// The row's index. It is added if it is new, with the place of `address` in `objects`.
uint32_t data_rows_find(struct data_rows *rows, struct sites *sites, uint32_t parent,
                        uint32_t object, const struct object_map *objects, uint64_t address);

static inline uint64_t data_row_key(uint32_t parent, uint32_t object) {
    return (uint64_t)object << 40 | parent;
}

// The same row, found faster.
static inline struct recent_row data_rows_recall(struct data_rows *rows,
                                                 const struct sim_result *result, uint32_t parent,
                                                 uint32_t object, const struct object_map *objects,
                                                 uint64_t address) {
    struct recent_row *recent = &rows->recent[(parent + 37 * object) % COUNT_OF(rows->recent)];
    if (!recent->number || recent->key != data_row_key(parent, object)) {
        uint32_t index = data_rows_find(rows, result->sites, parent, object, objects, address);
        *recent = (struct recent_row){data_row_key(parent, object), index + 1,
                                      rows->all.items[index].tally};
    }
    return *recent;
}

// Adds the row to its site, and lists it in the result.
void data_row_publish(const struct data_row *row, uint64_t last_address, struct sim_result *result);
void data_rows_delete(struct data_rows *rows);
