// The part of cpu.h that single-steps.
#include "trace/follow/cpu.h"
#include "trace/x86_64/registers.h"

#include <cpuid.h>
#include <inttypes.h>

static const uint64_t vsyscall_page = 0xffffffffff600000;

struct cpu_step {
    bool decoded;
    bool own_trap_flag; // the program is single-stepping itself
    struct instruction instruction;
    struct runtime_values values;
    struct executed_instruction execution;
};

struct cpu_step *cpu_step_new(void) {
    return memory_new(1, sizeof(struct cpu_step));
}

// A transaction cannot be stepped, and is always allowed to abort.
static bool abort_transaction(const struct instruction *instruction, struct thread *thread) {
    unsigned a, b = 0, c, d;
    __get_cpuid_count(7, 0, &a, &b, &c, &d);
    if (!(b & bit_RTM))
        return false;
    thread->registers.rax = 0;
    thread->registers.rip = instruction->target;
    thread->registers_changed = true;
    return true;
}

bool cpu_step_begin(struct cpu_step *step, struct thread *thread, enum cpu_step_kind *kind,
                    struct error *error) {
    struct instruction *instruction = &step->instruction;
    uint64_t pc = thread->registers.rip;
    if (pc - vsyscall_page < PAGE_SIZE)
        return error_set(error, "the program calls the obsolete vsyscall page, which cannot be "
                                "traced; link it with a C library from 2012 or later");
    uint8_t bytes[INSTRUCTION_MAX_LENGTH];
    // What cannot be decoded is stepped all the same, and the CPU raises the right signal.
    step->decoded =
        instruction_decode(instruction, pc, bytes, thread_read(thread, pc, bytes, sizeof bytes));
    step->own_trap_flag = thread->registers.eflags & TRAP_FLAG;
    *kind = CPU_STEP_SINGLE;
    if (!step->decoded) {
        *instruction = (struct instruction){.address = pc};
        return true;
    }
    if (thread->tracer->options->code)
        instruction_show_prefetch(instruction);
    values_read_before(&step->values, instruction, thread);
    if (instruction->flow == FLOW_UNSUPPORTED)
        return error_set(error,
                         "the instruction at 0x%" PRIx64 " cannot be traced exactly: it is an AMX "
                         "tile move, a load of ss, or an unusual way into the kernel",
                         pc);
    if (instruction->flow == FLOW_SYSCALL || instruction->flow == FLOW_LEGACY_SYSCALL)
        *kind = CPU_STEP_SYSCALL;
    if (instruction->flow == FLOW_TRANSACTION && abort_transaction(instruction, thread))
        *kind = CPU_STEP_EMULATED;
    return true;
}

// The kernel hides the trap flag that it sets for us, except from pushf, and after a popf.
static void hide_trap_flag(const struct cpu_step *step, struct thread *thread) {
    if (step->own_trap_flag || !(thread->registers.eflags & TRAP_FLAG))
        return;
    thread->registers.eflags &= ~(uint64_t)TRAP_FLAG;
    thread->registers_changed = true;
}

static void hide_pushed_trap_flag(struct thread *thread) {
    uint64_t address = thread->registers.rsp + 1, word = address & ~7ull; // the flag's byte
    thread_write_word(thread, word, thread_read_word(thread, word) & ~(1ull << address % 8 * 8));
}

enum cpu_step_progress cpu_step_trap(struct cpu_step *step, struct thread *thread,
                                     const siginfo_t *info) {
    const struct instruction *instruction = &step->instruction;
    bool moved = thread->registers.rip != instruction->address;
    if (info->si_signo != SIGTRAP || (info->si_code != TRAP_TRACE && !(moved && info->si_code > 0)))
        return CPU_STEP_FOREIGN;
    if (!instruction->loads_flags)
        hide_trap_flag(step, thread);
    // These stop at their own address until all their elements are done.
    if (!moved && (instruction->shape == SHAPE_REPEATED || instruction->shape == SHAPE_GATHERED))
        return step->own_trap_flag ? CPU_STEP_FOREIGN : CPU_STEP_UNFINISHED;
    if (instruction->pushes_flags && !step->own_trap_flag)
        hide_pushed_trap_flag(thread);
    bool is_due = step->own_trap_flag || instruction->flow == FLOW_TRAP;
    return is_due ? CPU_STEP_TRAPPED : CPU_STEP_RETIRED;
}

struct stream_step *cpu_step_retire(struct cpu_step *step, struct thread *thread,
                                    struct error *error) {
    if (!step->decoded) {
        error_format(error,
                     "the instruction at 0x%" PRIx64 " is unknown to the decoder, or unreadable; "
                     "build the program for an older CPU, for example with -march=x86-64-v4",
                     step->instruction.address);
        return NULL;
    }
    values_read_after(&step->values, &step->instruction, thread);
    execution_describe(&step->execution, &step->instruction, &step->values);
    step->execution.step.code = thread->tracer->options->code ? step->instruction.bytes : NULL;
    return &step->execution.step;
}

struct stream_step *cpu_step_abandon(struct cpu_step *step, struct thread *thread) {
    hide_trap_flag(step, thread);
    if (!step->decoded)
        return NULL;
    struct runtime_values now;
    values_read_before(&now, &step->instruction, thread);
    bool any = execution_describe_part(&step->execution, &step->instruction, &step->values, &now);
    return any ? &step->execution.step : NULL;
}

enum frame_change cpu_step_frame_change(const struct cpu_step *step) {
    return instruction_frame_change(&step->instruction);
}
