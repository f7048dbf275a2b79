#include "trace/translate/context_switch.h"

#include "trace/follow/signals.h"
#include "trace/follow/stepper.h"
#include "trace/follow/syscalls.h"
#include "trace/translate/attach.h"
#include "trace/translate/counting.h"
#include "trace/translate/record_calls.h"
#include "trace/translate/returns.h"
#include "trace/translate/ring.h"
#include "trace/translate/scheduler.h"
#include "trace/x86_64/registers.h"

// The cache would send it straight back.
static bool is_at_native_syscall(const struct thread *thread) {
    const struct code_cache *cache = thread->cache;
    const struct translated_block *block =
        map_get_pointer(&cache->code_owner->blocks, thread->registers.rip);
    const struct plan *plan = planner_recall(cache->translator->planner, block);
    return plan->steps[0].instruction.flow == FLOW_SYSCALL &&
           cache->memory.bytes[SYSCALL_TABLE + (uint16_t)thread->registers.rax] > SYSCALL_MAPPING;
}

bool translator_enter(struct thread *thread, bool *resumed, struct error *error) {
    struct user_regs_struct *registers = &thread->registers;
    *resumed = false;
    if (registers->eflags & (TRAP_FLAG | ALIGNMENT_CHECK_FLAG))
        return true;
    if (!thread->cache && !attach_cache(thread, error))
        return false;
    struct code_cache *cache = thread->cache;
    if (cache->stage != STAGE_READY) {
        attach_continue(thread, resumed);
        return true;
    }
    if (cache->steps_every_syscall != signals_are_held(thread))
        cache_step_every_syscall(cache, signals_are_held(thread));
    uint32_t link_entry;
    if (!cache_translate(cache, registers->rip, &link_entry, error))
        return false;
    if (!link_entry || is_at_native_syscall(thread))
        return true;
    struct control *control = cache->control;
    control->spilled[R10] = registers->r10;
    control->spilled[R11] = registers->r11;
    control->segment_bases[SEGMENT_FS] = registers->fs_base;
    control->segment_bases[SEGMENT_GS] = registers->gs_base;
    control->asking = control->sleeping = 0;
    control->call_pending = control->has_turn = false;
    control->in_syscall = false;
    cache->interrupted = false;
    control->sampling.after_pause = true;
    if (watch_region_sp(thread))
        counting_note_region(control, watch_region_sp(thread));
    if (!thread->tracer->options->calls)
        returns_set_bounds(control, watch_frame_bounds(thread));
    registers->r11 = cache->routines.counting ? control->countdown : control->cursor;
    registers->rip = cache->address + link_entry;
    thread->registers_changed = *resumed = true;
    stepper_pause(thread);
    thread_resume(thread, THREAD_TRANSLATED, PTRACE_CONT, 0);
    return true;
}

// The program has just set a flag under which it has to be stepped, or a load has faulted while it
// was being timed. If the signal was the program's own after all, its instruction raises it again.
bool translator_caused(const struct thread *thread, const siginfo_t *info) {
    bool is_fault = (info->si_signo == SIGSEGV || info->si_signo == SIGBUS) && info->si_code > 0;
    return (is_fault && thread->cache->left_timer) ||
           (info->si_signo == SIGTRAP && info->si_code == TRAP_TRACE) ||
           (info->si_signo == SIGBUS && info->si_code == BUS_ADRALN &&
            thread->registers.eflags & ALIGNMENT_CHECK_FLAG);
}

static void restore_registers(struct thread *thread, const struct state_location *where) {
    const struct control *control = thread->cache->control;
    const struct user_regs_struct found = thread->registers;
    struct user_regs_struct *registers = &thread->registers;
    for (enum gpr reg = RAX; reg < NO_GPR; reg++) {
        if (where->spilled & gpr_bit(reg))
            register_set(registers, reg, control->spilled[reg]);
    }
    if (where->borrowed != NO_GPR)
        register_set(registers, where->borrowed, register_get(&found, where->holder));
    registers->rip = where->pc_place == PC_CONSTANT     ? where->pc
                     : where->pc_place == PC_IN_CONTROL ? control->pc
                                                        : register_get(&found, where->pc_place);
    if (where->in_syscall)
        registers->rcx = registers->rip;
    else
        registers->orig_rax = UINT64_MAX; // a call of ours must not be restarted
    thread->registers_changed = true;
}

static void tell_special(struct thread *thread, const struct translated_block *block,
                         const struct plan *plan, bool retired) {
    const struct instruction *instruction = &plan->steps[0].instruction;
    struct runtime_values values, now;
    values_from_record(&values, instruction, ring_unfinished_record(thread->cache),
                       plan->steps[0].words);
    struct executed_instruction execution;
    if (retired) {
        values_read_after(&values, instruction, thread);
        execution_describe(&execution, instruction, &values);
    } else {
        values_read_before(&now, instruction, thread);
        if (!execution_describe_part(&execution, instruction, &values, &now))
            return;
    }
    ring_tell_step(thread->cache, block, &execution.step);
}

static void tell_unfinished_record(struct thread *thread, const struct translated_block *block,
                                   const struct state_location *where) {
    const struct plan *plan = planner_recall(thread->tracer->translator->planner, block);
    if (plan_is_special(plan)) {
        tell_special(thread, block, plan, where->retired);
    } else if (!plan->traits.counting) {
        struct description_room room;
        struct stream_block part =
            plan_describe(plan, where->retired, thread->tracer->options->code, &room);
        stream_block_expand(&part, ring_unfinished_record(thread->cache), thread->tracer->sink,
                            thread->number);
        record_calls_follow_part(thread, plan, where->retired,
                                 ring_unfinished_record(thread->cache));
    }
    const struct instruction *last = &plan_last(plan)->instruction;
    struct stream_site site = block_site(block, last->address);
    if (plan->traits.marked && where->retired == plan->count)
        watch_frame(thread, instruction_frame_change(last), &site, thread->registers.rsp,
                    thread->registers.rax);
}

bool context_switch_report_syscall(struct thread *thread, const struct user_regs_struct *registers,
                                   struct error *error) {
    struct control *control = thread->cache->control;
    if (!control->call_pending)
        return true;
    control->call_pending = false;
    struct system_call call = syscall_from_registers(registers, control->call_number);
    return syscall_finished(thread, &call, error);
}

bool translator_leave(struct thread *thread, struct error *error) {
    struct code_cache *cache = thread->cache;
    struct state_location where;
    const struct translated_block *block;
    if (!cache_locate(cache->code_owner, thread->registers.rip - cache->address, &where, &block))
        return cache_damaged(error);
    restore_registers(thread, &where);
    cache->left_timer = where.timing;
    cache->control->asking = 0;
    if (!scheduler_drain(cache->thread, error))
        return false;
    if (where.retired || where.values_recorded)
        tell_unfinished_record(thread, block, &where);
    if (where.returned)
        watch_frame(thread, FRAME_RETURN, NULL, thread->registers.rsp, thread->registers.rax);
    bool before_its_call = block && thread->registers.rip == block->traits.address;
    return before_its_call || context_switch_report_syscall(thread, &thread->registers, error);
}
