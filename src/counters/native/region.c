// Each thread has counters of its own, and debug registers that stop it at the function's entry.
// Inside, they watch for the end of that call instead. Outside, threads also stop at system calls,
// since any executable mapping may bring the function.
#include "counters/native/region.h"

#include "base/clock.h"
#include "base/map.h"
#include "counters/events/counter.h"
#include "counters/native/debug_registers.h"
#include "counters/native/function_entries.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum {
    SPARE_DESCRIPTORS = 8 // for finding the function in a process's files
};

struct task {
    pid_t id;
    struct counter *counters;
    uint64_t entries[DEBUG_REGISTERS];
    size_t entry_count;
    uint64_t generation; // of the mappings in which the entries were found
    bool is_mapping;     // in a system call that maps code
    bool inside;
    struct watched_call call; // while inside
    double entered_at;
};

struct region {
    struct native_run *run;
    struct sampler *sampler;
    struct function_entries function;
    struct map tasks;
    uint64_t generation; // 0 until the program has been executed
    struct error failure;
};

// The kernel hands out the lowest free descriptor, so a high one means that few are left.
static bool leaves_too_few_descriptors(const struct counter *counter) {
    struct rlimit limit;
    return counter->count && getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
           (rlim_t)counter->descriptors[counter->count - 1] + SPARE_DESCRIPTORS >= limit.rlim_cur;
}

// An event that one thread cannot count has no total, so the others give their descriptors back.
static void give_up_event(struct region *region, size_t index, int cause) {
    struct native_count *count = &region->run->counts[index];
    count->failure = cause;
    map_each (entry, &region->tasks) {
        struct task *task = map_get_pointer(&region->tasks, entry->key);
        counter_finish(&task->counters[index], &count->reading);
    }
}

static struct task *task_for(struct region *region, pid_t id) {
    struct task *task = map_get_pointer(&region->tasks, (uint64_t)id);
    if (task)
        return task;
    struct native_run *run = region->run;
    task = memory_new(1, sizeof *task);
    task->id = id;
    task->counters = memory_new(run->count, sizeof *task->counters);
    map_set_pointer(&region->tasks, (uint64_t)id, task);
    for (size_t i = 0; i < run->count; i++) {
        if (run->counts[i].failure)
            continue;
        int cause = counter_open(&task->counters[i], run->counts[i].event, id, COUNT_ON_REQUEST);
        if (leaves_too_few_descriptors(&task->counters[i]))
            cause = EMFILE;
        if (cause && cause != ESRCH)
            give_up_event(region, i, cause);
    }
    return task;
}

static bool is_inside(void *context, pid_t id) {
    const struct task *task = map_get_pointer(&((struct region *)context)->tasks, (uint64_t)id);
    return task && task->inside;
}

// Samples are judged by where their thread is when they are delivered, so they go first.
static void cross_border(struct region *region, struct task *task, bool inside) {
    if (task->inside == inside)
        return;
    if (region->sampler)
        sampler_drain(region->sampler, true);
    for (size_t i = 0; i < region->run->count; i++)
        counter_enable(&task->counters[i], inside);
    task->inside = inside;
    struct region_totals *totals = &region->run->region_totals;
    totals->entries += inside;
    totals->seconds += inside ? 0 : clock_seconds() - task->entered_at;
    task->entered_at = clock_seconds();
}

static void end_task(struct region *region, pid_t id) {
    struct task *task = map_get_pointer(&region->tasks, (uint64_t)id);
    if (!task)
        return;
    region->run->region_totals.left_unseen |= task->inside && !task->call.sees_jumps;
    cross_border(region, task, false);
    for (size_t i = 0; i < region->run->count; i++)
        counter_finish(&task->counters[i], &region->run->counts[i].reading);
    map_set(&region->tasks, (uint64_t)id, 0);
    free(task->counters);
    free(task);
}

static void check_armed(struct region *region, bool armed) {
    if (!armed && errno != ESRCH)
        error_format_errno(&region->failure, "--in needs a free debug register, and got none");
}

static void await_entry(struct region *region, struct task *task) {
    if (task->generation != region->generation) {
        task->generation = region->generation;
        task->entry_count =
            function_entries_find(&region->function, task->id, task->entries, DEBUG_REGISTERS);
        region->run->region_totals.found |= task->entry_count > 0;
    }
    if (task->entry_count <= DEBUG_REGISTERS)
        check_armed(region, debug_break_at(task->id, task->entries, task->entry_count));
    else
        error_format(&region->failure,
                     "%zu functions are called '%s', and there are only %d debug registers; give "
                     "a fuller name",
                     task->entry_count, region->run->region, DEBUG_REGISTERS);
}

static void on_debug_trap(struct region *region, struct task *task) {
    if (!task->inside) {
        check_armed(region, debug_watch_call(task->id, &task->call));
        cross_border(region, task, true);
        return;
    }
    enum call_news news = debug_call_news(task->id, &task->call);
    if (news == CALL_LASTS)
        return;
    region->run->region_totals.left_unseen |= news == CALL_LEFT_UNSEEN;
    cross_border(region, task, false);
    await_entry(region, task);
}

static void on_system_call(struct region *region, struct task *task) {
    struct __ptrace_syscall_info call = {0};
    ptrace(PTRACE_GET_SYSCALL_INFO, task->id, sizeof call, &call);
    region->generation += task->is_mapping;
    task->is_mapping = call.op == PTRACE_SYSCALL_INFO_ENTRY && call.entry.nr == SYS_mmap &&
                       call.entry.args[2] & PROT_EXEC;
}

// A thread that executes a program takes over the number of its process.
static struct task *on_exec(struct region *region, pid_t id) {
    unsigned long former = 0;
    ptrace(PTRACE_GETEVENTMSG, id, 0, &former);
    end_task(region, (pid_t)former);
    end_task(region, id);
    region->generation++;
    return task_for(region, id);
}

static bool is_debug_trap(const struct task *task, int status) {
    siginfo_t info;
    return status >> 8 == SIGTRAP && ptrace(PTRACE_GETSIGINFO, task->id, 0, &info) == 0 &&
           info.si_code == (task->call.stepping ? TRAP_TRACE : TRAP_HWBKPT);
}

static enum __ptrace_request resumption(const struct task *task) {
    return task->call.stepping ? PTRACE_SINGLESTEP : task->inside ? PTRACE_CONT : PTRACE_SYSCALL;
}

void region_handle(struct region *region, pid_t id, int status) {
    if (!WIFSTOPPED(status)) {
        end_task(region, id);
        return;
    }
    int event = status >> 16;
    long signal = 0;
    struct task *task = event == PTRACE_EVENT_EXEC ? on_exec(region, id) : task_for(region, id);
    if (event == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP) {
        ptrace(PTRACE_LISTEN, id, 0, 0);
        return;
    }
    if (WSTOPSIG(status) == (SIGTRAP | 0x80))
        on_system_call(region, task);
    else if (is_debug_trap(task, status))
        on_debug_trap(region, task);
    else if (!event)
        signal = WSTOPSIG(status);
    if (signal && task->call.stepping)
        on_debug_trap(region, task);
    if (!task->inside && task->generation != region->generation)
        await_entry(region, task);
    ptrace(resumption(task), id, 0, signal);
}

struct region *region_attach(struct native_run *run, pid_t child, struct sampler *sampler,
                             struct error *error) {
    long options = PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                   PTRACE_O_TRACEEXEC | PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL;
    if (!debug_registers_supported()) {
        error_format(error, "--in can confine counters to a function only on x86-64 and AArch64");
        return NULL;
    }
    if (ptrace(PTRACE_SEIZE, child, 0, options) != 0) {
        error_format(error, "--in needs ptrace, which is refused (%s); see 'cachecheck doctor'",
                     strerror(errno));
        return NULL;
    }
    struct region *region = memory_new(1, sizeof *region);
    *region = (struct region){.run = run, .sampler = sampler, .function.name = run->region};
    if (sampler)
        sampler_filter(sampler, is_inside, region);
    return region;
}

const char *region_failure(const struct region *region) {
    return region->failure.message[0] ? region->failure.message : NULL;
}

static void let_go(pid_t id) {
    int status;
    if (ptrace(PTRACE_INTERRUPT, id, 0, 0) != 0 || waitpid(id, &status, __WALL) != id)
        return;
    debug_break_at(id, NULL, 0);
    ptrace(PTRACE_DETACH, id, 0, 0);
}

void region_detach(struct region *region) {
    region->sampler = NULL;
    for (const struct map_entry *entry; (entry = map_next(&region->tasks, NULL));) {
        let_go((pid_t)entry->key);
        end_task(region, (pid_t)entry->key);
    }
    map_free(&region->tasks);
    function_entries_free(&region->function);
    free(region);
}
