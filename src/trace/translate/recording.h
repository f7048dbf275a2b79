// The added code that writes an instruction's run-time values into the record.
#pragma once

#include "trace/translate/assembler.h"
#include "trace/translate/plan.h"

// The two registers that a block has taken from the program.
struct tools {
    enum gpr scratch, cursor;
};

// A block that uses r10 or r11 gets them back, and gives up other registers instead.
void put_take_tools(struct assembler *as, struct tools tools);
void put_return_tools(struct assembler *as, struct tools tools);

// Ends a record.
void put_commit(struct assembler *as, enum gpr cursor, unsigned words);

// Before the instruction, and after it.
void put_recording_before(struct assembler *as, struct tools tools, const struct planned *step);
void put_recording_after(struct assembler *as, struct tools tools, const struct planned *step);

// LOAD or LEA, of an operand's address plus `offset`.
void put_operand(struct assembler *as, enum operation operation, enum gpr reg,
                 const struct operand *operand, int32_t offset);

// The facts in a special block's record.
void facts_from_record(struct facts *facts, const struct instruction *instruction,
                       const uint64_t *record, unsigned words);
