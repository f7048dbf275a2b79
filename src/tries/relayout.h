// What a change does to addresses. A block of one of its objects is a header, *records* and a
// tail. The records are structs or the rows of a matrix. Each *segment* of a record goes to a new
// place in one of two new arrays, the *parts*.
#pragma once

#include "base/vector.h"
#include "sim/stream/stream.h"

enum {
    RELAYOUT_PARTS = 2
};

struct record_segment {
    uint64_t start, end; // in the old record
    uint64_t target;     // in the new one
    unsigned part;
};

// An object, in terms that hold from one run to the next. The strings are borrowed.
struct object_key {
    enum object_kind kind; // a variable, or heap blocks
    const char *module;    // its path
    const char *symbol;    // of a variable
    uint64_t call;         // of heap blocks: an offset in the module
    bool is_one_block;
    uint64_t header;
    uint64_t node_size; // unless 0, only blocks of this size change, and each holds one record
};

struct relayout {
    VECTOR(struct object_key) objects;
    uint64_t record;
    uint64_t strides[RELAYOUT_PARTS];       // the second is 0 unless records are split
    VECTOR(struct record_segment) segments; // by `start`; what lies between them is a hole
    bool of_structs; // an array with a tail is something else, and stays as it is
    bool huge;       // the new blocks are in huge pages
};

// In the order of `start`. It joins the previous segment if both move alike.
void relayout_add_segment(struct relayout *relayout, struct record_segment segment);
// How many records a block of that object and size holds. False if it does not change.
bool relayout_count_records(const struct relayout *relayout, const struct object_key *key,
                            uint64_t size, uint64_t *count);
void relayout_free(struct relayout *relayout);

// The first segment that ends after this offset in a record, or else the last.
static inline const struct record_segment *relayout_segment(const struct relayout *relayout,
                                                            uint64_t offset) {
    const struct record_segment *segment = relayout->segments.items;
    const struct record_segment *last = segment + relayout->segments.count - 1;
    while (segment < last && segment->end <= offset)
        segment++;
    return segment;
}
