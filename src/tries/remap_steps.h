// The new addresses of one instruction's accesses. One that spans segments is divided among them.
#pragma once

#include "tries/relocations.h"

struct access_list {
    VECTOR(struct access) all;
};

// Changes the address, or is false if the access does not stay in one piece.
static inline bool remap_whole(const struct relocations *relocations, uint64_t *address,
                               uint32_t size) {
    const struct relocation *block = relocations_find(relocations, *address);
    if (!block)
        return true;
    const struct relayout *relayout = relocations->relayout;
    uint64_t offset = *address - block->start;
    if (offset < block->header || offset - block->header >= block->records * relayout->record) {
        *address = relocation_edge(relayout, block, offset);
        return offset >= block->header || offset + size <= block->header;
    }
    offset -= block->header;
    uint64_t index = offset / relayout->record, within = offset % relayout->record;
    const struct record_segment *segment = relayout_segment(relayout, within);
    *address = relocation_record(relayout, block, index, segment->part) + segment->target +
               (within - segment->start);
    return within >= segment->start && within + size <= segment->end;
}

// Gives `next` the step as it would be. `scratch` is only room to work in.
void remap_step(const struct relocations *relocations, const struct stream_step *step,
                struct access_list *scratch, struct stream_sink *next, uint32_t thread);
