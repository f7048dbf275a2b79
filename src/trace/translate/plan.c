#include "trace/translate/plan.h"

#include <string.h>

void plan_start(struct plan *plan, const struct block_traits *traits) {
    plan->traits = *traits;
    plan->count = plan->side_exits = plan->known_count = 0;
    plan->used = 0;
    plan->has_return = false;
}

bool operand_is_recorded(const struct operand *operand) {
    return operand->base != NO_GPR || operand->index != NO_GPR || operand->segment;
}

uint64_t operand_constant(const struct operand *operand) {
    if (!operand->narrow)
        return operand->displacement;
    return operand_is_recorded(operand) ? 0 : (uint32_t)operand->displacement;
}

bool has_uncounted_loads(const struct instruction *instruction) {
    unsigned loads = 0;
    for (unsigned i = 0; i < instruction->operand_count; i++)
        loads += instruction->operands[i].reads;
    return loads > (instruction->shape == SHAPE_PLAIN);
}

const struct operand *counted_load(const struct instruction *instruction) {
    bool loads = instruction->operand_count && instruction->operands[0].reads;
    return loads && !has_uncounted_loads(instruction) ? &instruction->operands[0] : NULL;
}

// rax is not among them, since a mark records it.
static uint16_t spare_registers(uint16_t used) {
    return (uint16_t) ~(used | gpr_bit(RAX) | gpr_bit(RSP) | gpr_bit(R10) | gpr_bit(R11));
}

static enum gpr take_highest(uint16_t *registers) {
    enum gpr reg = (enum gpr)(31 - __builtin_clz(*registers));
    *registers &= (uint16_t)~gpr_bit(reg);
    return reg;
}

void plan_spare_registers(const struct plan *plan, enum gpr *scratch, enum gpr *cursor) {
    uint16_t spare = spare_registers(plan->used);
    *scratch = plan->used & gpr_bit(R10) ? take_highest(&spare) : R10;
    *cursor = plan->used & gpr_bit(R11) ? take_highest(&spare) : R11;
}

static const struct known_sum *find_known(const struct plan *plan, const struct operand *operand) {
    for (unsigned i = 0; i < plan->known_count && !operand->narrow; i++) {
        const struct known_sum *known = &plan->known[i];
        if (known->base == operand->base && known->index == operand->index &&
            known->scale == operand->scale && known->segment == operand->segment)
            return known;
    }
    return NULL;
}

static void update_known(struct plan *plan, const struct instruction *instruction) {
    uint16_t lost = instruction->written & (uint16_t)~gpr_bit(instruction->incremented);
    for (unsigned i = plan->known_count; i-- > 0;) {
        struct known_sum *known = &plan->known[i];
        if (lost & (gpr_bit(known->base) | gpr_bit(known->index))) {
            *known = plan->known[--plan->known_count];
        } else if (instruction->incremented != NO_GPR) {
            known->delta += known->base == instruction->incremented ? instruction->increment : 0;
            known->delta += known->index == instruction->incremented
                                ? instruction->increment * known->scale
                                : 0;
        }
    }
}

static void add_operand(struct plan *plan, struct planned *step, unsigned which) {
    const struct operand *operand = &step->instruction.operands[which];
    struct block_access access = {operand_constant(operand), .size = operand->size};
    const struct known_sum *known = find_known(plan, operand);
    if (known) {
        access.slot = known->slot;
        access.offset += (uint64_t)known->delta;
    } else if (operand_is_recorded(operand)) {
        access.slot = step->new_slots[which] = step->words++;
        if (!operand->narrow)
            plan->known[plan->known_count++] = (struct known_sum){
                operand->segment, operand->base, operand->index, operand->scale, access.slot, 0};
    }
    const bool happens[] = {operand->reads, operand->writes, operand->flushes};
    for (access.kind = ACCESS_LOAD; access.kind <= ACCESS_FLUSH; access.kind++) {
        if (happens[access.kind])
            plan->accesses[step->access_count++] = access;
    }
    access.kind = ACCESS_PREFETCH;
    if (operand->prefetches)
        plan->accesses[step->access_count++] = access;
}

static uint8_t special_words(const struct instruction *instruction) {
    if (instruction_has_span(instruction))
        return 1 + offsetof(struct runtime_values, high_value) / 8;
    size_t size = instruction->shape == SHAPE_GATHERED ? sizeof(struct runtime_values)
                  : instruction->lanes.mask_kind == MASK_VECTOR
                      ? offsetof(struct runtime_values, indices)
                      : offsetof(struct runtime_values, mask);
    return (uint8_t)(1 + size / 8);
}

static bool has_spare_registers(uint16_t used) {
    uint16_t spare = spare_registers(used);
    spare &= used & gpr_bit(R10) && used & gpr_bit(R11) ? (uint16_t)(spare - 1) : UINT16_MAX;
    return spare || !(used & (gpr_bit(R10) | gpr_bit(R11)));
}

static bool has_room(const struct plan *plan, const struct instruction *instruction) {
    int words = plan_last(plan)->words + instruction->operand_count + MARK_WORDS +
                (probe_is_set(plan->traits.probe) ? PROBE_WORDS : 0);
    return plan->count < PLAN_MAX_INSTRUCTIONS && words <= STREAM_MAX_RECORD_WORDS &&
           plan_last(plan)->loads < PLAN_MAX_COUNTED_LOADS;
}

bool plan_add(struct plan *plan, const struct instruction *instruction, bool taken,
              uint64_t expected) {
    bool expects = taken && flow_is_indirect(instruction->flow);
    // The test of a target needs rcx, and a system call has its own way with registers.
    uint16_t used = plan->used | (expects ? gpr_bit(RCX) : 0) |
                    (instruction->flow != FLOW_SYSCALL ? instruction->used : 0);
    if (plan->count && !(has_room(plan, instruction) && has_spare_registers(used)))
        return false;
    struct planned *step = &plan->steps[plan->count];
    step->instruction = *instruction;
    step->instruction.target = expects ? expected : instruction->target;
    step->taken = taken;
    step->new_slots[0] = step->new_slots[1] = 0;
    step->words = plan->count ? step[-1].words : 1;
    step->access_count = plan->count ? step[-1].access_count : 0;
    step->loads = plan->count ? step[-1].loads : 0;
    plan->count++;
    plan->side_exits += planned_has_side_exit(step);
    plan->used = used;
    plan->has_return |= instruction->flow == FLOW_RETURN;
    if (plan->traits.counting) {
        step->loads = (uint8_t)(step->loads + (counted_load(instruction) != NULL));
        return true;
    }
    if (instruction->shape != SHAPE_PLAIN) {
        step->words = special_words(instruction);
        return true;
    }
    for (unsigned i = 0; i < instruction->operand_count; i++)
        add_operand(plan, step, i);
    if (instruction->written)
        update_known(plan, instruction);
    return true;
}

struct stream_block plan_describe(const struct plan *plan, unsigned count, bool with_code,
                                  struct description_room *room) {
    struct block_instruction *instructions = room->instructions;
    uint8_t accesses = 0, *code = room->code;
    for (unsigned i = 0; i < count; i++) {
        const struct planned *step = &plan->steps[i];
        instructions[i] = (struct block_instruction){
            step->instruction.address, step->instruction.length, step->access_count - accesses};
        accesses = step->access_count;
        if (with_code)
            code = mempcpy(code, step->instruction.bytes, step->instruction.length);
    }
    return (struct stream_block){
        .record_words = plan->steps[count - 1].words,
        .module = plan->traits.module,
        .bias = plan->traits.bias,
        .instruction_count = count,
        .access_count = accesses,
        .instructions = instructions,
        .accesses = plan->accesses,
        .code = with_code ? room->code : NULL,
    };
}
