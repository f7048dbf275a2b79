#include "trace/x86_64/registers.h"

#include "trace/x86_64/xsave.h"

#include <elf.h>
#include <string.h>
#include <sys/uio.h>

#define AT(name) offsetof(struct user_regs_struct, name)
static const uint8_t gpr_offsets[NO_GPR] = {
    AT(rax), AT(rcx), AT(rdx), AT(rbx), AT(rsp), AT(rbp), AT(rsi), AT(rdi),
    AT(r8),  AT(r9),  AT(r10), AT(r11), AT(r12), AT(r13), AT(r14), AT(r15),
};

uint64_t register_get(const struct user_regs_struct *registers, enum gpr reg) {
    uint64_t value = 0;
    if (reg != NO_GPR)
        memcpy(&value, (const char *)registers + gpr_offsets[reg], sizeof value);
    return value;
}

void register_set(struct user_regs_struct *registers, enum gpr reg, uint64_t value) {
    memcpy((char *)registers + gpr_offsets[reg], &value, sizeof value);
}

static uint64_t address_of(const struct operand *operand,
                           const struct user_regs_struct *registers) {
    uint64_t sum = register_get(registers, operand->base) +
                   register_get(registers, operand->index) * operand->scale + operand->displacement;
    uint64_t segment = operand->segment == SEGMENT_FS   ? registers->fs_base
                       : operand->segment == SEGMENT_GS ? registers->gs_base
                                                        : 0;
    return segment + (operand->narrow ? (uint32_t)sum : sum);
}

struct system_call syscall_from_registers(const struct user_regs_struct *registers,
                                          uint64_t number) {
    return (struct system_call){(int32_t)number,
                                {registers->rdi, registers->rsi, registers->rdx, registers->r10,
                                 registers->r8, registers->r9},
                                (int64_t)registers->rax};
}

enum frame_change instruction_frame_change(const struct instruction *instruction) {
    if (instruction->flow == FLOW_CALL || instruction->flow == FLOW_CALL_INDIRECT)
        return FRAME_CALL;
    if (instruction->flow == FLOW_RETURN)
        return FRAME_RETURN;
    // `leave` also writes rbp, and like arithmetic on rsp it stays within the function's frame.
    bool loads_sp = (instruction->written & (gpr_bit(RSP) | gpr_bit(RBP))) == gpr_bit(RSP) &&
                    instruction->incremented != RSP;
    return loads_sp ? FRAME_SWITCH : FRAME_SAME;
}

// The standard xsave form, as far as the last vector register.
union vector_state {
    struct user_fpregs_struct legacy;
    uint8_t bytes[4096];
};

static void read_vector_state(union vector_state *state, pid_t tid) {
    memset(state, 0, sizeof *state);
    struct iovec area = {state, sizeof *state};
    ptrace(PTRACE_GETREGSET, tid, xsave_offset(XSAVE_YMM_HIGH) ? NT_X86_XSTATE : NT_PRFPREG, &area);
}

static void copy_part(uint8_t *out, const union vector_state *state, enum xsave_component component,
                      unsigned number, size_t size) {
    if (xsave_offset(component))
        memcpy(out, &state->bytes[xsave_offset(component) + number * size], size);
}

static void copy_vector(uint8_t out[64], const union vector_state *state, unsigned number) {
    if (number >= 16) {
        copy_part(out, state, XSAVE_ZMM_16_TO_31, number - 16, 64);
        return;
    }
    memcpy(out, &state->legacy.xmm_space[4 * number], 16);
    copy_part(out + 16, state, XSAVE_YMM_HIGH, number, 16);
    copy_part(out + 32, state, XSAVE_ZMM_HIGH, number, 32);
}

static void read_lanes(struct runtime_values *values, const struct vector_lanes *lanes, pid_t tid) {
    union vector_state state;
    read_vector_state(&state, tid);
    uint8_t mask[64] = {0};
    if (lanes->mask_kind == MASK_OPMASK) {
        copy_part((uint8_t *)&values->value, &state, XSAVE_OPMASK, lanes->mask_register, 8);
    } else if (lanes->mask_kind == MASK_VECTOR) {
        copy_vector(mask, &state, lanes->mask_register);
    } else {
        // The x87 registers are saved starting from the top of their stack.
        unsigned top = state.legacy.swd >> 11 & 7;
        memcpy(mask, &state.legacy.st_space[4 * ((lanes->mask_register - top) & 7)], 8);
    }
    memcpy(values->mask, mask, sizeof values->mask);
    if (lanes->index_size)
        copy_vector(values->indices, &state, lanes->index_register);
}

void values_read_before(struct runtime_values *values, const struct instruction *instruction,
                        struct thread *thread) {
    const struct user_regs_struct *registers = &thread->registers;
    *values =
        (struct runtime_values){.value = register_get(registers, instruction->value_register)};
    for (unsigned i = 0; i < instruction->operand_count; i++)
        values->addresses[i] = address_of(&instruction->operands[i], registers);
    if (shape_is_xsave(instruction->shape))
        values->high_value = registers->rdx;
    if (instruction->lanes.mask_kind != MASK_NONE)
        read_lanes(values, &instruction->lanes, thread->tid);
}

void values_read_after(struct runtime_values *values, const struct instruction *instruction,
                       struct thread *thread) {
    if (instruction->shape == SHAPE_REPEATED) {
        values->value_after = thread->registers.rcx;
        values->pointer_after = address_of(&instruction->operands[0], &thread->registers);
    } else if (instruction->shape == SHAPE_XRSTOR) {
        values->value_after = thread_read_word(thread, values->addresses[0] + XSAVE_LAYOUT_OFFSET);
    }
}
