// One thread's out-of-order core. Instructions are dispatched and retired in order, and each starts
// when its operands are ready.
//
// Each time is worked out twice: as it is, and as it would be if every access hit. The ideal time
// from one retirement to the next is charged to the later instruction. Whenever the real one falls
// further behind, that is charged to the miss that held it up.
#pragma once

#include "time_model/branch_predictor.h"
#include "time_model/memory_system.h"
#include "time_model/samples.h"

// What the threads share.
struct pipeline_context {
    struct costs costs;
    struct samples samples;
    struct branch_predictor predictor;
};

struct timed_instruction {
    uint64_t address;
    uint32_t length;
    uint32_t site; // in the samples, decoded
    const struct line_access *accesses;
    size_t access_count;
};

struct pipeline *pipeline_new(struct pipeline_context *context);
// Frees it, and gives the samples of all its instructions.
struct cost_samples pipeline_finish(struct pipeline *pipeline);

// Of the samples from here on. With 0, instructions only warm the model up.
void pipeline_set_weight(struct pipeline *pipeline, uint64_t weight);
// The next instruction is not the one that followed the last.
void pipeline_pass_gap(struct pipeline *pipeline);
void pipeline_note_fault(struct pipeline *pipeline, uint64_t address);
void pipeline_run(struct pipeline *pipeline, const struct timed_instruction *instruction);
