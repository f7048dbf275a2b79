#include "trace/translate/recording.h"

#include <string.h>

#define FACT(tools, field) at_register((tools).cursor, 8 + (int32_t)offsetof(struct facts, field))

void put_take_tools(struct assembler *as, struct tools tools) {
    if (tools.scratch != R10) {
        put_park(as, tools.scratch);
        put_unpark(as, R10);
    }
    if (tools.cursor != R11) {
        put_park(as, tools.cursor);
        put_move(as, tools.cursor, R11);
        put_unpark(as, R11);
    }
}

void put_return_tools(struct assembler *as, struct tools tools) {
    if (tools.cursor != R11) {
        put_park(as, R11);
        put_move(as, R11, tools.cursor);
        put_unpark(as, tools.cursor);
    }
    if (tools.scratch != R10) {
        put_park(as, R10);
        if (as->now.pc_place == tools.scratch) {
            put_move(as, R10, tools.scratch);
            as->now.pc_place = R10;
        }
        put_unpark(as, tools.scratch);
    }
}

void put_commit(struct assembler *as, enum gpr cursor, unsigned words) {
    put_operation(as, LEA, cursor, at_register(cursor, 8 * (int32_t)words));
    put_operation(as, STORE, cursor, in_cache(CONTROL(cursor)));
    as->now.retired = 0;
}

// Returns the register that then holds the recorded part of the operand's address.
static enum gpr put_recorded_part(struct assembler *as, enum gpr scratch,
                                  const struct operand *operand) {
    struct place place = {operand->base, operand->index, operand->scale, 0};
    if (operand->narrow) {
        place.displacement = (int32_t)operand->displacement;
        put_operation(as, LEA_32, scratch, place);
    } else if (operand->segment) {
        put_operation(as, LOAD, scratch, in_cache(CONTROL(segment_bases) + 8u * operand->segment));
        if (operand->base != NO_GPR)
            put_operation(as, LEA, scratch, at_sum(operand->base, scratch, 1));
        if (operand->index != NO_GPR)
            put_operation(as, LEA, scratch, at_sum(scratch, operand->index, operand->scale));
    } else if (operand->index != NO_GPR) {
        put_operation(as, LEA, scratch, place);
    } else {
        return operand->base;
    }
    return scratch;
}

static void put_record_operand(struct assembler *as, struct tools tools,
                               const struct operand *operand, struct place place) {
    if (operand_is_recorded(operand))
        put_operation(as, STORE, put_recorded_part(as, tools.scratch, operand), place);
    else
        put_store_constant(as, place, 0);
}

void put_operand(struct assembler *as, enum operation operation, enum gpr reg,
                 const struct operand *operand, int32_t offset) {
    uint64_t constant = operand_constant(operand) + (uint64_t)offset;
    struct place place = {operand->base, operand->index, operand->scale, (int32_t)constant};
    if (!operand_is_recorded(operand)) {
        put_constant(as, reg, constant);
        place = at_register(reg, 0);
    } else if (operand->narrow || operand->segment) {
        place = at_register(put_recorded_part(as, reg, operand), (int32_t)constant);
    }
    put_operation(as, operation, reg, place);
}

static void put_record_lanes(struct assembler *as, struct tools tools, const struct lanes *lanes) {
    if (lanes->mask_kind == MASK_OPMASK)
        put_store_opmask(as, FACT(tools, value), lanes->mask_register, lanes->count);
    if (lanes->mask_kind == MASK_VECTOR)
        put_store_vector(as, FACT(tools, mask), lanes->mask_register,
                         lanes->count * lanes->element_size);
    if (lanes->index_size)
        put_store_vector(as, FACT(tools, indices), lanes->index_register,
                         lanes->count * lanes->index_size);
}

static void put_record_facts(struct assembler *as, struct tools tools,
                             const struct instruction *instruction) {
    put_record_operand(as, tools, &instruction->operands[0], FACT(tools, addresses[0]));
    if (instruction->operand_count == 2)
        put_record_operand(as, tools, &instruction->operands[1], FACT(tools, addresses[1]));
    if (instruction->value_register != NO_GPR)
        put_operation(as, STORE, instruction->value_register, FACT(tools, value));
    if (shape_is_xsave(instruction->shape))
        put_operation(as, STORE, RDX, FACT(tools, high_value));
    put_record_lanes(as, tools, &instruction->lanes);
    as->now.facts_recorded = true;
}

void put_recording_before(struct assembler *as, struct tools tools, const struct planned *step) {
    const struct instruction *instruction = &step->instruction;
    if (instruction->shape != SHAPE_PLAIN) {
        put_record_facts(as, tools, instruction);
        return;
    }
    for (unsigned i = 0; i < instruction->operand_count; i++) {
        if (step->new_slots[i])
            put_record_operand(as, tools, &instruction->operands[i],
                               at_register(tools.cursor, 8 * step->new_slots[i]));
    }
}

void put_recording_after(struct assembler *as, struct tools tools, const struct planned *step) {
    const struct operand *operand = &step->instruction.operands[0];
    as->now.facts_recorded = false;
    if (step->instruction.shape == SHAPE_REPEATED) {
        put_operation(as, STORE, RCX, FACT(tools, value_after));
        put_record_operand(as, tools, operand, FACT(tools, pointer_after));
    } else if (step->instruction.shape == SHAPE_XRSTOR) {
        put_operand(as, LOAD, tools.scratch, operand, XSAVE_LAYOUT_OFFSET);
        put_operation(as, STORE, tools.scratch, FACT(tools, value_after));
    }
}

void facts_from_record(struct facts *facts, const struct instruction *instruction,
                       const uint64_t *record, unsigned words) {
    memcpy(facts, record + 1, (words - 1) * sizeof *record);
    for (unsigned i = 0; i < instruction->operand_count; i++)
        facts->addresses[i] += operand_constant(&instruction->operands[i]);
}
