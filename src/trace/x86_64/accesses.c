#include "trace/x86_64/accesses.h"

#include "trace/x86_64/xsave.h"

#include <string.h>

static void add(struct executed_instruction *execution, const struct operand *operand,
                uint64_t address, uint32_t size) {
    uint32_t *count = &execution->step.access_count;
    if (operand->reads)
        execution->accesses[(*count)++] = (struct access){address, size, ACCESS_LOAD};
    if (operand->writes)
        execution->accesses[(*count)++] = (struct access){address, size, ACCESS_STORE};
    if (operand->flushes)
        execution->accesses[(*count)++] = (struct access){address, size, ACCESS_FLUSH};
    if (operand->prefetches)
        execution->accesses[(*count)++] = (struct access){address, size, ACCESS_PREFETCH};
}

static void add_operands(struct executed_instruction *execution,
                         const struct instruction *instruction,
                         const struct runtime_values *values) {
    for (unsigned i = 0; i < instruction->operand_count; i++)
        add(execution, &instruction->operands[i], values->addresses[i],
            instruction->operands[i].size);
}

static uint64_t active_lanes(const struct vector_lanes *lanes,
                             const struct runtime_values *values) {
    if (lanes->mask_kind == MASK_OPMASK)
        return lanes->count < 64 ? values->value & ((1ull << lanes->count) - 1) : values->value;
    uint64_t active = 0;
    for (unsigned i = 0; i < lanes->count; i++)
        active |= (uint64_t)(values->mask[(i + 1) * lanes->element_size - 1] >> 7) << i;
    return active;
}

static void add_masked(struct executed_instruction *execution,
                       const struct instruction *instruction, const struct runtime_values *values) {
    const struct vector_lanes *lanes = &instruction->lanes;
    uint64_t active = active_lanes(lanes, values);
    if (!active)
        return;
    // A broadcast repeats the operand, a power of two of times.
    for (unsigned width = lanes->count / 2u; width >= lanes->elements; width /= 2)
        active = (active | active >> width) & ((1ull << width) - 1);
    unsigned first = (unsigned)__builtin_ctzll(active);
    unsigned count = 64 - (unsigned)__builtin_clzll(active) - first;
    if (instruction->shape == SHAPE_PACKED)
        first = 0, count = (unsigned)__builtin_popcountll(active);
    add(execution, &instruction->operands[0], values->addresses[0] + first * lanes->element_size,
        count * lanes->element_size);
}

static int64_t sign_extended(uint64_t value, unsigned size) {
    return (int64_t)(value << (64 - 8 * size)) >> (64 - 8 * size);
}

static void add_gathered(struct executed_instruction *execution,
                         const struct instruction *instruction, const struct runtime_values *values,
                         uint64_t active) {
    const struct vector_lanes *lanes = &instruction->lanes;
    const struct operand *operand = &instruction->operands[0];
    for (unsigned i = 0; i < lanes->count; i++) {
        if (!(active >> i & 1))
            continue;
        uint64_t index = 0;
        memcpy(&index, &values->indices[i * lanes->index_size], lanes->index_size);
        uint64_t address = values->addresses[0] +
                           (uint64_t)sign_extended(index, lanes->index_size) * operand->scale;
        add(execution, operand, operand->narrow ? (uint32_t)address : address, lanes->element_size);
    }
}

static void add_repeated(struct executed_instruction *execution,
                         const struct instruction *instruction,
                         const struct runtime_values *values) {
    const struct operand *first = &instruction->operands[0];
    uint64_t repeats = values->value - values->value_after;
    add_operands(execution, instruction, values);
    execution->step.repeated = true;
    execution->step.repeats = first->narrow ? (uint32_t)repeats : repeats;
    bool backwards = execution->step.repeats && values->pointer_after < values->addresses[0];
    execution->step.stride = backwards ? -first->size : first->size;
}

// Pushes rbp, copies the enclosing frames' pointers, and pushes the new frame's.
static void add_enter(struct executed_instruction *execution, const struct instruction *instruction,
                      const struct runtime_values *values) {
    const struct operand *stack = &instruction->operands[0], *frame = &instruction->operands[1];
    for (uint64_t i = 0; i <= instruction->level; i++) {
        if (i > 0 && i < instruction->level)
            add(execution, frame, values->addresses[1] - (i - 1) * frame->size, frame->size);
        add(execution, stack, values->addresses[0] - i * stack->size, stack->size);
    }
}

static uint32_t xsave_size_of(const struct instruction *instruction,
                              const struct runtime_values *values) {
    uint64_t wanted = (uint32_t)values->value | values->high_value << 32;
    if (instruction->shape == SHAPE_XRSTOR && values->value_after >> 63)
        return xsave_size(values->value_after, true);
    return xsave_size(wanted, instruction->shape == SHAPE_XSAVE_COMPACT);
}

static void begin(struct executed_instruction *execution, uint32_t length) {
    execution->step = (struct stream_step){.length = length, .accesses = execution->accesses};
}

void execution_describe(struct executed_instruction *execution,
                        const struct instruction *instruction,
                        const struct runtime_values *values) {
    const struct operand *operand = &instruction->operands[0];
    begin(execution, instruction->length);
    switch ((enum shape)instruction->shape) {
    case SHAPE_PLAIN:
        add_operands(execution, instruction, values);
        break;
    case SHAPE_REPEATED:
        add_repeated(execution, instruction, values);
        break;
    case SHAPE_MASKED:
    case SHAPE_PACKED:
        add_masked(execution, instruction, values);
        break;
    case SHAPE_GATHERED:
        add_gathered(execution, instruction, values, active_lanes(&instruction->lanes, values));
        break;
    case SHAPE_BIT: {
        int64_t byte = sign_extended(values->value, operand->size) >> 3;
        add(execution, operand, values->addresses[0] + (uint64_t)(byte & -(int64_t)operand->size),
            operand->size);
        break;
    }
    case SHAPE_TABLE:
        add(execution, operand, values->addresses[0] + (uint8_t)values->value, 1);
        break;
    case SHAPE_LINE:
        add(execution, operand, values->addresses[0] & -(uint64_t)operand->size, operand->size);
        break;
    case SHAPE_ENTER:
        add_enter(execution, instruction, values);
        break;
    case SHAPE_XSAVE:
    case SHAPE_XSAVE_COMPACT:
    case SHAPE_XRSTOR:
        add(execution, operand, values->addresses[0], xsave_size_of(instruction, values));
        break;
    }
}

bool execution_describe_part(struct executed_instruction *execution,
                             const struct instruction *instruction,
                             const struct runtime_values *before,
                             const struct runtime_values *now) {
    begin(execution, 0);
    if (instruction->shape == SHAPE_GATHERED) {
        const struct vector_lanes *lanes = &instruction->lanes;
        add_gathered(execution, instruction, before,
                     active_lanes(lanes, before) & ~active_lanes(lanes, now));
    } else if (instruction->shape == SHAPE_REPEATED && now->value != before->value) {
        struct runtime_values span = *before;
        span.value_after = now->value;
        span.pointer_after = now->addresses[0];
        add_repeated(execution, instruction, &span);
    }
    return execution->step.access_count != 0;
}
