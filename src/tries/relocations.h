// Where one process's live blocks lie after a change: docs/tries.md has the rules.
#pragma once

#include "sim/why/object_map.h"
#include "tries/relayout.h"

struct relocation {
    uint64_t start, size;
    uint64_t header, records;
    uint64_t targets[RELAYOUT_PARTS]; // the first part has the header and the tail
    bool pooled;                      // beside the other small blocks, and not on pages of its own
};

// The most bytes that the blocks took at one time.
struct footprint {
    uint64_t before, after;
};

struct relocations {
    const struct relayout *relayout;
    struct object_map *objects; // an index in `all`, plus SIM_FIRST_OBJECT
    uint64_t low, span;         // no block was ever outside these addresses
    VECTOR(struct relocation) all;
    VECTOR(uint32_t) vacant; // places in `all`
    struct relocation freed; // the latest, whose pages may be about to be unmapped
    struct free_space *space;
    struct footprint live, peak;
};

// `parent` may be NULL.
struct relocations *relocations_new(const struct relayout *relayout,
                                    const struct relocations *parent);
// NULL is fine.
void relocations_delete(struct relocations *relocations);

// These tell `next` what becomes of the new pages. The first is for a STREAM_OBJECT of an object
// that changes, and the second for any other event of the process but an exec.
void relocations_add(struct relocations *relocations, const struct stream_event *event,
                     const struct object_key *key, struct stream_sink *next);
void relocations_follow(struct relocations *relocations, const struct stream_event *event,
                        struct stream_sink *next);

// Where the record at `index` starts in a part.
static inline uint64_t relocation_record(const struct relayout *relayout,
                                         const struct relocation *block, uint64_t index,
                                         unsigned part) {
    return block->targets[part] + (part ? 0 : block->header) + index * relayout->strides[part];
}

// For an offset in the header or the tail.
static inline uint64_t relocation_edge(const struct relayout *relayout,
                                       const struct relocation *block, uint64_t offset) {
    uint64_t growth = block->records * (relayout->strides[0] - relayout->record);
    return block->targets[0] + offset + (offset < block->header ? 0 : growth);
}

// NULL if the address stays as it is.
static inline const struct relocation *relocations_find(const struct relocations *relocations,
                                                        uint64_t address) {
    if (address - relocations->low >= relocations->span)
        return NULL;
    uint32_t number = object_map_object(relocations->objects, address);
    return number ? &relocations->all.items[number - SIM_FIRST_OBJECT] : NULL;
}
