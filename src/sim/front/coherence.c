// The directory only saves searching, so it may name too many threads: it never hears of evictions,
// pages share entries, and past 64 threads, threads share bits. It has an entry for each page, and
// for the lines of shared pages that were used lately, so that a store visits only the threads that
// have used its line since the last store.
#include "sim/front/coherence.h"

enum {
    PAGE_BITS = 16,
    LINE_BITS = 16,
    SHARER_BITS = 64,
};

struct sharers {
    uint64_t holders, writers; // those that may hold a line, and may have a store key for one
};

struct directory {
    struct sharers pages[1 << PAGE_BITS];
    struct line_entry {
        uint64_t inverted_line;
        struct sharers sharers;
    } lines[1 << LINE_BITS];
    VECTOR(struct core *) of_bit[SHARER_BITS];
};

static size_t index_of(uint64_t number, unsigned bits) {
    return (number + (number >> bits) * 40503) % ((size_t)1 << bits);
}

static void give_bit(struct core *core) {
    struct directory *directory = core->process->directory;
    unsigned least = 0;
    for (unsigned bit = 1; bit < SHARER_BITS; bit++)
        least = directory->of_bit[bit].count < directory->of_bit[least].count ? bit : least;
    vector_push(&directory->of_bit[least], core);
    core->sharer_bit = (uint64_t)1 << least;
}

static void open_directory(struct core *first) {
    struct directory *directory = first->process->directory = memory_new(1, sizeof *directory);
    struct line_list held = {0};
    give_bit(first);
    miss_queue_drain(&first->front->queue);
    for (enum cache_level level = 0; level < LEVEL_L3; level++)
        core_list_lines(first, level, &held);
    vector_each (line, &held.lines)
        directory->pages[index_of(*line >> SMALL_PAGE_SHIFT, PAGE_BITS)] =
            (struct sharers){first->sharer_bit, first->sharer_bit};
    vector_free(&held.lines);
}

void coherence_joined(struct core *core) {
    struct process *process = core->process;
    if (process->cores.count == 1)
        return;
    if (!process->directory)
        open_directory(process->cores.items[0]);
    give_bit(core);
}

void coherence_left(struct core *core) {
    struct directory *directory = core->process->directory;
    if (!directory)
        return;
    __auto_type cores = &directory->of_bit[number_log2(core->sharer_bit)];
    vector_each (each, cores)
        if (*each == core)
            *each = vector_pop(cores);
    if (core->process->cores.count > 1)
        return;
    for (size_t bit = 0; bit < SHARER_BITS; bit++)
        vector_free(&directory->of_bit[bit]);
    free(directory);
    core->process->directory = NULL;
}

// Makes the next store to any line near the address a lookup.
static void downgrade(struct core *other, uint64_t address) {
    struct level *l1d = &other->l1[SIDE_DATA];
    unsigned shift = other->front->layout.coherence_shift;
    uint64_t line = address >> shift << shift >> l1d->shift;
    for (uint64_t left = l1d->cache.memory ? 1U << (shift - l1d->shift) : 0; left--; line++) {
        struct set set = cache_set(&l1d->cache, line, ANY_CACHE);
        size_t way = set_find(&set, line, ANY_CACHE);
        if (way != NO_WAY)
            slot_array(l1d->cache.slots, SLOT_STORE_KEYS)[set.first_slot + way] = NO_LINE;
    }
}

static void invalidate(struct core *other, uint64_t address) {
    const struct layout *layout = &other->front->layout;
    unsigned shift = layout->first_shift[SIDE_DATA];
    for (enum cache_level level = 0; level < LEVEL_L3; level++)
        for (uint32_t done = 0; layout->line[level] && done < 1U << shift;
             done += layout->line[level])
            core_control(other, REQUEST_INVALIDATE, level, (address >> shift << shift) + done,
                         &(struct accounts){0});
}

static void visit_others(struct core *core, uint64_t bits, uint64_t address,
                         void (*visit)(struct core *other, uint64_t address)) {
    for (; bits; bits &= bits - 1)
        vector_each (other, &core->process->directory->of_bit[__builtin_ctzll(bits)])
            if (*other != core)
                visit(*other, address);
}

void coherence_access(struct core *core, uint64_t address, bool store) {
    struct directory *directory = core->process->directory;
    const struct layout *layout = &core->front->layout;
    struct sharers *page = &directory->pages[index_of(address >> SMALL_PAGE_SHIFT, PAGE_BITS)];
    struct sharers alone = *page, *line = &alone;
    uint64_t own = core->sharer_bit;
    if (page->holders & ~own) {
        uint64_t number = address >> layout->coherence_shift;
        struct line_entry *entry = &directory->lines[index_of(number, LINE_BITS)];
        if (entry->inverted_line != ~number)
            *entry = (struct line_entry){~number, *page};
        line = &entry->sharers;
    }
    page->holders |= own;
    page->writers |= store ? own : 0;
    bool takes_all = store && layout->coherence_shift == layout->first_shift[SIDE_DATA];
    if (!takes_all)
        visit_others(core, line->writers, address, downgrade);
    if (store)
        visit_others(core, line->holders, address, invalidate);
    line->holders = takes_all ? own : line->holders | own;
    line->writers = store ? own : line->writers & own;
}
