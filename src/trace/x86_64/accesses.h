// The accesses that an instruction makes, from the run-time values that decide them.
#pragma once

#include "sim/stream/stream.h"
#include "trace/x86_64/instruction.h"

// The stepper reads these from the registers, and translated code writes them into a record. An
// instruction's shape says which of them matter.
struct runtime_values {
    uint64_t addresses[2]; // of the operands; for a gather, without the index
    // Before the instruction: its value register, such as rcx of a `rep`, or its opmask.
    uint64_t value;
    uint64_t high_value; // edx of an xsave
    // After it: rcx and the first operand's address of a `rep`, or the layout word of an xrstor.
    uint64_t value_after, pointer_after;
    uint8_t mask[32]; // a vector mask
    uint8_t indices[64];
};

enum {
    INSTRUCTION_MAX_ACCESSES = 64,
    XSAVE_LAYOUT_OFFSET = 520, // of XCOMP_BV in the save area
};

struct executed_instruction {
    struct stream_step step; // all but its site
    struct access accesses[INSTRUCTION_MAX_ACCESSES];
};

void execution_describe(struct executed_instruction *execution,
                        const struct instruction *instruction, const struct runtime_values *values);

// The elements of an interrupted `rep` or gather that were done between two readings of its
// values. False if there are none.
bool execution_describe_part(struct executed_instruction *execution,
                             const struct instruction *instruction,
                             const struct runtime_values *before, const struct runtime_values *now);
