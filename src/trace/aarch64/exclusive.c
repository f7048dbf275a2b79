#include "trace/aarch64/exclusive.h"

#include "base/proc_maps.h"

#include <string.h>

// A routine for each size from 1 to 16 bytes. It stores x3 and x4 at x0 if x1 and x2 are there,
// and then clears w5.
enum {
    ROUTINE_SIZE = 32,
    ROUTINES_SIZE = 5 * ROUTINE_SIZE,
    STATUS = 5
};

extern const uint64_t exclusive_routines[ROUTINES_SIZE / 8] __attribute__((visibility("hidden")));
__asm__(".macro exclusive_routine size, loaded, stored\n"
        "1:  ldaxr\\size \\loaded, [x0]\n"
        "    cmp x6, x1\n"
        "    b.ne 2f\n"
        "    stlxr\\size w5, \\stored, [x0]\n"
        "    cbnz w5, 1b\n"
        "2:  brk #0\n"
        "    .balign 32\n"
        ".endm\n"
        ".pushsection .rodata\n"
        ".balign 32\n"
        "exclusive_routines:\n"
        "    exclusive_routine b, w6, w3\n"
        "    exclusive_routine h, w6, w3\n"
        "    exclusive_routine , w6, w3\n"
        "    exclusive_routine , x6, x3\n"
        "1:  ldaxp x6, x7, [x0]\n"
        "    cmp x6, x1\n"
        "    ccmp x7, x2, #0, eq\n"
        "    b.ne 2f\n"
        "    stlxp w5, x3, x4, [x0]\n"
        "    cbnz w5, 1b\n"
        "2:  brk #0\n"
        "    .balign 32\n"
        ".popsection\n");

static bool holds_routines(struct thread *thread, uint64_t address) {
    uint8_t bytes[ROUTINES_SIZE];
    return thread_read(thread, address, bytes, sizeof bytes) == sizeof bytes &&
           memcmp(bytes, exclusive_routines, sizeof bytes) == 0;
}

// They go at the end of the process's copy of the vDSO, which is executable, and holds padding or
// section headers that no loader reads. A mapping of their own would move the program's.
static bool place_routines(struct monitor *monitor, struct thread *thread, struct error *error) {
    if (monitor->routines && holds_routines(thread, monitor->routines))
        return true;
    monitor->routines = 0;
    mapping_list maps = maps_read(thread->tid);
    vector_each (mapping, &maps) {
        if (mapping->executable && strcmp(mapping->path, "[vdso]") == 0)
            monitor->routines = mapping->end - ROUTINES_SIZE;
    }
    maps_free(&maps);
    for (size_t i = 0; monitor->routines && i < COUNT_OF(exclusive_routines); i++)
        thread_write_word(thread, monitor->routines + 8 * i, exclusive_routines[i]);
    if (holds_routines(thread, monitor->routines) || !thread_load_registers(thread))
        return true; // the end of a thread that has been killed is reported as usual
    return error_set(error,
                     "the program's exclusive loads and stores cannot be stepped, because "
                     "its vDSO is missing or cannot be written; record it with Valgrind's "
                     "lackey and --sim-hints=fallback-llsc, and use 'cachecheck sim --trace'");
}

// Lays the one or two registers of an exclusive over `value`, as they would lie in memory. The
// zero register leaves what is there.
static void lay_out(uint64_t value[2], uint32_t word, uint32_t size,
                    const struct user_regs_struct *registers) {
    const unsigned numbers[] = {field(word, 4, 0), field(word, 14, 10)};
    size_t count = bit(word, 21) ? 2 : 1, each = size / count;
    for (size_t i = 0; i < count; i++) {
        if (numbers[i] != REGISTER_31)
            memcpy((uint8_t *)value + i * each, &registers->regs[numbers[i]], each);
    }
}

void exclusive_loaded(struct monitor *monitor, uint32_t word, struct access access,
                      struct thread *thread) {
    *monitor = (struct monitor){true, access, .routines = monitor->routines};
    // What went to the zero register is lost, and the program cannot tell it from a later value.
    thread_read(thread, access.address, monitor->value, access.size);
    lay_out(monitor->value, word, access.size, &thread->registers);
}

bool exclusive_is_open(const struct monitor *monitor, struct access access) {
    return monitor->open && monitor->access.address == access.address &&
           monitor->access.size == access.size;
}

bool exclusive_divert(struct monitor *monitor, uint32_t word, const struct runtime_values *before,
                      struct thread *thread, struct error *error) {
    if (!place_routines(monitor, thread, error))
        return false;
    uint32_t size = monitor->access.size;
    uint64_t arguments[] = {
        base_register(before, field(word, 9, 5)), monitor->value[0], monitor->value[1], 0, 0, 1};
    lay_out(&arguments[3], word, size, &before->registers);
    memcpy(thread->registers.regs, arguments, sizeof arguments);
    thread->registers.pc = monitor->routines + ROUTINE_SIZE * (unsigned)__builtin_ctz(size);
    thread->registers_changed = true;
    return true;
}

bool exclusive_return(uint32_t word, const struct runtime_values *before, struct thread *thread,
                      bool ended) {
    bool failed = thread->registers.regs[STATUS];
    thread->registers = before->registers;
    thread->registers_changed = true;
    if (failed && !ended)
        return false;
    if (field(word, 20, 16) != REGISTER_31)
        thread->registers.regs[field(word, 20, 16)] = failed;
    thread->registers.pc += INSTRUCTION_LENGTH;
    return true;
}
