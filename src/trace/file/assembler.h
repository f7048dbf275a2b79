// Puts a text trace's references together as a stream. Data references belong to the fetch before
// them. A run of instructions at consecutive addresses becomes a block and a record, which a model
// takes several times as fast as steps; whatever does not fit a block goes as steps.
#pragma once

#include "base/map.h"
#include "base/vector.h"
#include "sim/stream.h"

enum {
    RUN_REFERENCES = 96,
    RUN_SLOTS = STREAM_MAX_RECORD_WORDS - 1,
    RUN_SPARE = 8, // room that a run must have for the accesses of one more instruction
    RUN_KIND_BITS = 3,
    RUN_FETCH = (1 << RUN_KIND_BITS) - 1, // in place of an access kind
    ASSEMBLER_BATCH_WORDS = 1 << 13,
};

struct run_pattern {
    uint64_t start; // the address of the first fetch, or of the last one before the run
    uint32_t count;
    uint32_t references[RUN_REFERENCES]; // each a size, above its kind
};

// All zeroes but the sink is a new one.
struct assembler {
    struct stream_sink *sink;
    bool any; // reference so far

    // The run in hand. Its addresses stand at the end of the batch, as its record will have them.
    struct run_pattern run;
    uint64_t hash;
    uint32_t slots;
    uint64_t last_fetch;
    uint32_t last_length; // 0 if the run has no fetch

    VECTOR(struct run_pattern) blocks;
    struct map numbers; // a pattern's hash, to its block's number plus one
    size_t used;
    uint64_t batch[ASSEMBLER_BATCH_WORDS + 2 * STREAM_MAX_RECORD_WORDS];
};

void assembler_end_run(struct assembler *assembler);
// Gives the sink everything so far.
void assembler_flush(struct assembler *assembler);
void assembler_free(struct assembler *assembler);

static inline void assembler_note(struct assembler *assembler, uint32_t size, uint32_t kind) {
    uint32_t reference = size << RUN_KIND_BITS | kind;
    assembler->run.references[assembler->run.count++] = reference;
    assembler->hash = (assembler->hash + reference) * 0x9e3779b97f4a7c15;
}

static inline void assembler_fetch(struct assembler *assembler, uint64_t address, uint32_t length) {
    if (address != assembler->last_fetch + assembler->last_length || !assembler->last_length ||
        assembler->slots > RUN_SLOTS - RUN_SPARE ||
        assembler->run.count >= RUN_REFERENCES - RUN_SLOTS) {
        assembler_end_run(assembler);
        assembler->run.start = address;
    }
    assembler_note(assembler, length, RUN_FETCH);
    assembler->last_fetch = address;
    assembler->last_length = length;
}

static inline void assembler_access(struct assembler *assembler, uint64_t address, uint32_t size,
                                    enum access_kind kind) {
    if (assembler->slots == RUN_SLOTS)
        assembler_end_run(assembler);
    assembler->batch[assembler->used + ++assembler->slots] = address;
    assembler_note(assembler, size, kind);
}
