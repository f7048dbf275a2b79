// libdw does the unwinding. It is told of each module when a frame first leads into it.
#include "counters/sampling/unwind.h"

#include "counters/sampling/spaces.h"
#include "counters/sampling/unwind_registers.h"
#include "symbols/symbols.h"

#include <elfutils/libdwfl.h>
#include <string.h>

// For one process at a time.
struct unwinder {
    Dwfl *session;
    pid_t process;
    bool attached;

    const struct spaces *spaces;
    const struct sample *sample;
    struct unwind_registers registers;
    uint64_t *callers;
    size_t frames, room;
};

static pid_t next_thread(Dwfl *session, void *argument, void **thread_argument) {
    (void)session;
    struct unwinder *unwinder = argument;
    if (*thread_argument)
        return 0;
    *thread_argument = unwinder;
    return unwinder->process;
}

static bool read_stack(Dwfl *session, Dwarf_Addr address, Dwarf_Word *word, void *argument) {
    (void)session;
    const struct unwinder *unwinder = argument;
    uint64_t offset = address - unwinder->registers.values[unwinder->registers.stack_pointer];
    size_t size = unwinder->sample->stack_size;
    if (size < sizeof *word || offset > size - sizeof *word)
        return false;
    memcpy(word, unwinder->sample->stack + offset, sizeof *word);
    return true;
}

static bool set_registers(Dwfl_Thread *thread, void *argument) {
    const struct unwind_registers *registers = &((struct unwinder *)argument)->registers;
    dwfl_thread_state_register_pc(thread, registers->instruction);
    return dwfl_thread_state_registers(thread, 0, registers->count, registers->values);
}

// Unwinding tables are in the file itself, so no debug file is looked for.
static int find_no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                              const char *file, const char *link, GElf_Word checksum, char **path) {
    (void)module, (void)data, (void)name, (void)base, (void)file, (void)link, (void)checksum;
    *path = NULL;
    return -1;
}

static void report_module(struct unwinder *unwinder, const struct sampled_mapping *mapping,
                          uint64_t code) {
    struct error ignored;
    struct image *image = image_open(mapping->path, &ignored);
    if (!image)
        return;
    uint64_t linked;
    bool found = image_address_of(image, code - mapping->start + mapping->offset, &linked);
    image_close(image);
    if (!found)
        return;
    dwfl_report_begin_add(unwinder->session);
    dwfl_report_elf(unwinder->session, mapping->path, mapping->path, -1, code - linked, true);
    dwfl_report_end(unwinder->session, NULL, NULL);
}

// False if libdw has no module there, or one that the process has since replaced.
static bool know_module(struct unwinder *unwinder, uint64_t address) {
    const struct sampled_mapping *mapping =
        spaces_find(unwinder->spaces, unwinder->process, address);
    if (!mapping || mapping->path[0] != '/' || sampled_mapping_is_anonymous(mapping))
        return false;
    for (int attempt = 0; attempt < 2; attempt++) {
        Dwfl_Module *module = dwfl_addrmodule(unwinder->session, address);
        const char *name = dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
        if (name && strcmp(name, mapping->path) == 0)
            return true;
        if (attempt == 0)
            report_module(unwinder, mapping, address);
    }
    return false;
}

static int on_frame(Dwfl_Frame *frame, void *argument) {
    struct unwinder *unwinder = argument;
    Dwarf_Addr address;
    if (!dwfl_frame_pc(frame, &address, NULL))
        return DWARF_CB_ABORT;
    if (unwinder->frames++)
        unwinder->callers[unwinder->frames - 2] = address;
    return unwinder->frames <= unwinder->room && know_module(unwinder, address) ? DWARF_CB_OK
                                                                                : DWARF_CB_ABORT;
}

static void restart(struct unwinder *unwinder, pid_t process) {
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_no_debug_file};
    dwfl_end(unwinder->session);
    unwinder->session = dwfl_begin(&callbacks);
    if (!unwinder->session)
        memory_exhausted();
    unwinder->process = process;
    unwinder->attached = false;
}

static bool prepare(struct unwinder *unwinder) {
    static const Dwfl_Thread_Callbacks callbacks = {.next_thread = next_thread,
                                                    .memory_read = read_stack,
                                                    .set_initial_registers = set_registers};
    pid_t process = unwinder->sample->process;
    uint64_t address = unwinder->registers.instruction;
    if (unwinder->process != process || !know_module(unwinder, address))
        restart(unwinder, process);
    if (!know_module(unwinder, address))
        return false;
    if (!unwinder->attached)
        unwinder->attached =
            dwfl_attach_state(unwinder->session, NULL, process, &callbacks, unwinder);
    return unwinder->attached;
}

size_t unwind_sample(struct unwinder **unwinder, const struct spaces *spaces,
                     const struct sample *sample, uint64_t *callers, size_t room) {
    if (!*unwinder)
        *unwinder = memory_new(1, sizeof **unwinder);
    struct unwinder *self = *unwinder;
    self->spaces = spaces;
    self->sample = sample;
    self->registers = unwind_registers(sample->registers);
    self->callers = callers;
    self->room = room;
    self->frames = 0;
    if (prepare(self))
        dwfl_getthread_frames(self->session, self->process, on_frame, self);
    return self->frames ? self->frames - 1 : 0;
}

void unwinder_delete(struct unwinder *unwinder) {
    if (unwinder)
        dwfl_end(unwinder->session);
    free(unwinder);
}
