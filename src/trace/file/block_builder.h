// Puts another tool's references together as a stream. Data references belong to the fetch before
// them. A run of instructions at consecutive addresses becomes a block and a record, which a model
// takes several times as fast as steps; whatever does not fit a block goes as steps.
#pragma once

#include "base/map.h"
#include "base/vector.h"
#include "sim/stream/stream.h"

enum {
    RUN_REFERENCES = 96,
    RUN_SLOTS = STREAM_MAX_RECORD_WORDS - 1,
    RUN_SPARE = 8, // room that a run must have for the accesses of one more instruction
    RUN_KIND_BITS = 3,
    RUN_FETCH = (1 << RUN_KIND_BITS) - 1, // in place of an access kind
    BUILDER_BATCH_WORDS = 1 << 13,
};

struct run_pattern {
    uint64_t start; // the address of the first fetch, or of the last one before the run
    uint32_t count;
    uint32_t references[RUN_REFERENCES]; // each a size, above its kind
};

struct block_builder {
    struct stream_sink *sink;
    bool any; // reference so far
    uint32_t thread;
    VECTOR(uint64_t) last_fetches; // of each thread that has started, when it last left off

    // The run in hand. Its addresses stand at the end of the batch, as its record will have them.
    struct run_pattern run;
    uint64_t hash;
    uint32_t slots;
    uint64_t last_fetch;
    uint32_t last_length; // 0 if the run has no fetch

    VECTOR(struct run_pattern) blocks;
    struct map numbers; // a pattern's hash, to its block's number plus one
    size_t used;
    uint64_t batch[BUILDER_BATCH_WORDS + 2 * STREAM_MAX_RECORD_WORDS];
};

// Starts the stream, with so many threads of one process. The first one is in hand.
void block_builder_open(struct block_builder *builder, struct stream_sink *sink, uint32_t threads);
// Flushes, and ends the threads.
void block_builder_close(struct block_builder *builder);
void block_builder_end_run(struct block_builder *builder);
// Gives the sink everything so far.
void block_builder_flush(struct block_builder *builder);
// What follows is this thread's. Any that have not started, up to this one, do so in their order.
void block_builder_switch(struct block_builder *builder, uint32_t thread);

static inline void block_builder_note(struct block_builder *builder, uint32_t size, uint32_t kind) {
    uint32_t reference = size << RUN_KIND_BITS | kind;
    builder->run.references[builder->run.count++] = reference;
    builder->hash = (builder->hash + reference) * 0x9e3779b97f4a7c15;
}

static inline void block_builder_fetch(struct block_builder *builder, uint64_t address,
                                       uint32_t length) {
    if (address != builder->last_fetch + builder->last_length || !builder->last_length ||
        builder->slots > RUN_SLOTS - RUN_SPARE ||
        builder->run.count >= RUN_REFERENCES - RUN_SLOTS) {
        block_builder_end_run(builder);
        builder->run.start = address;
    }
    block_builder_note(builder, length, RUN_FETCH);
    builder->last_fetch = address;
    builder->last_length = length;
}

static inline void block_builder_access(struct block_builder *builder, uint64_t address,
                                        uint32_t size, enum access_kind kind) {
    if (builder->slots == RUN_SLOTS)
        block_builder_end_run(builder);
    builder->batch[builder->used + ++builder->slots] = address;
    block_builder_note(builder, size, kind);
}

// An access by this instruction, which is not fetched for it.
static inline void block_builder_access_by(struct block_builder *builder, uint64_t instruction,
                                           struct access access) {
    if (builder->last_length && instruction == builder->last_fetch) {
        block_builder_access(builder, access.address, access.size, access.kind);
        return;
    }
    if (builder->run.count || builder->used)
        block_builder_flush(builder);
    struct stream_step step = {
        .site = {instruction, instruction}, .access_count = 1, .accesses = &access};
    builder->sink->step(builder->sink, builder->thread, &step);
    builder->any = true;
}
