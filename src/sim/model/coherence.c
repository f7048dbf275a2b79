// The directory only saves searching. It says which threads may ever have held or stored to a page,
// and is allowed to name too many: pages share entries, and past 64 threads, threads share seats.
#include "sim/model/coherence.h"

#include "sim/model/level.h"

enum {
    DIRECTORY_BITS = 16,
    PAGE_SHIFT = 12, // no line is larger
    SEATS = 64,
};

struct directory_entry {
    uint64_t holders, writers;
};

struct directory {
    struct directory_entry entries[1 << DIRECTORY_BITS];
    VECTOR(struct core *) seated[SEATS];
    unsigned widest_shift; // of a private level's line
};

static struct directory_entry *entry_of(struct directory *directory, uint64_t address) {
    uint64_t page = address >> PAGE_SHIFT;
    return &directory->entries[(page + (page >> DIRECTORY_BITS) * 40503) % (1 << DIRECTORY_BITS)];
}

static void seat_cores(struct process *process) {
    struct directory *directory = process->directory;
    for (size_t seat = 0; seat < SEATS; seat++)
        directory->seated[seat].count = 0;
    vector_each (core, &process->cores)
        vector_push(&directory->seated[number_log2((*core)->seat)], *core);
}

static void open_directory(struct core *first) {
    const struct sim *sim = first->sim;
    struct directory *directory = first->process->directory = memory_new(1, sizeof *directory);
    quiet_forget(first->process->quiet, 0, UINT64_MAX);
    for (enum cache_level level = 0; level < LEVEL_L3; level++) {
        if (!machine_has_cache(&sim->machine, level))
            continue;
        unsigned shift = sim->layout.line_shift[level];
        if (shift > directory->widest_shift)
            directory->widest_shift = shift;
        struct line_list held = level_lines(first, level);
        vector_each (line, &held.lines)
            *entry_of(directory, *line << shift) =
                (struct directory_entry){first->seat, first->seat};
        vector_free(&held.lines);
    }
}

void coherence_joined(struct core *core) {
    struct process *process = core->process;
    core->seat = (uint64_t)1 << core->thread % SEATS;
    if (process->cores.count == 1)
        return;
    if (!process->directory)
        open_directory(process->cores.items[0]);
    seat_cores(process);
}

void coherence_left(struct process *process) {
    if (!process->directory)
        return;
    seat_cores(process);
    if (process->cores.count > 1)
        return;
    for (size_t seat = 0; seat < SEATS; seat++)
        vector_free(&process->directory->seated[seat]);
    free(process->directory);
    process->directory = NULL;
}

// The lines of a level that overlap the aligned block of 2^`shift` bytes around `address`.
struct line_span {
    uint64_t first, count;
};

static struct line_span span_of(uint64_t address, unsigned shift, unsigned line_shift) {
    return (struct line_span){address >> shift << shift >> line_shift,
                              shift > line_shift ? (uint64_t)1 << (shift - line_shift) : 1};
}

static void disown(struct core *other, uint64_t address) {
    struct cache *l1d = other->caches[LEVEL_L1D];
    struct line_span span = span_of(address, other->process->directory->widest_shift,
                                    other->sim->layout.line_shift[LEVEL_L1D]);
    for (uint64_t i = 0; l1d && i < span.count; i++) {
        uint32_t slot = cache_find(l1d, span.first + i);
        if (slot != NO_SLOT)
            l1d->slots.flags[slot] &= (uint8_t)~LINE_OWNED;
    }
}

static void invalidate(struct core *other, uint64_t address) {
    const struct sim *sim = other->sim;
    for (enum cache_level level = 0; level < LEVEL_L3; level++) {
        if (!machine_has_cache(&sim->machine, level))
            continue;
        struct line_span span =
            span_of(address, sim->layout.first_shift[SIDE_DATA], sim->layout.line_shift[level]);
        for (uint64_t i = 0; i < span.count; i++)
            level_remove(other, level, span.first + i, REMOVAL_COHERENCE);
    }
}

static void visit_others(struct core *core, uint64_t seats, uint64_t address,
                         void (*visit)(struct core *other, uint64_t address)) {
    for (; seats; seats &= seats - 1)
        vector_each (other, &core->process->directory->seated[__builtin_ctzll(seats)])
            if (*other != core)
                visit(*other, address);
}

void coherence_fill(struct core *core, uint64_t address) {
    struct directory_entry *entry = entry_of(core->process->directory, address);
    entry->holders |= core->seat;
    visit_others(core, entry->writers, address, disown);
}

void coherence_store(struct core *core, uint64_t address) {
    struct directory_entry *entry = entry_of(core->process->directory, address);
    entry->writers |= core->seat;
    visit_others(core, entry->holders, address, invalidate);
}
