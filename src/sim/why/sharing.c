#include "sim/why/sharing.h"

#include "sim/why/object_map.h"

enum {
    BUSY_STAY = 256,   // accesses
    OFTEN = 100,       // accesses or stores, below which a thread's use of a line does not matter
    MINOR_SHARE = 100, // nor does it below one part in this many of the line's busiest thread's
    MAX_LISTED = 1 << 17,
    MAX_REPORTED = 1000,
};

struct sharing {
    VECTOR(struct sim_shared_line) lines;
    struct map by_address;
};

struct sharing *sharing_new(void) {
    return memory_new(1, sizeof(struct sharing));
}

static struct sim_sharer *sharer_of(struct sim_shared_line *line, uint32_t thread) {
    vector_each (sharer, &line->sharers)
        if (sharer->thread == thread)
            return sharer;
    return vector_push(&line->sharers, (struct sim_sharer){.thread = thread});
}

static void locate(struct core *core, const struct line_note *note, struct sim_sharer *sharer) {
    bool store = note->accesses[1];
    if (sharer->stores || (sharer->accesses && !store))
        return;
    uint64_t address =
        note->address + ((uint64_t)__builtin_ctzll(note->used[store]) << core->sim->why->use_shift);
    struct object_place place = object_map_find(core->process->why->objects, address);
    uint32_t tally = note->tallies[store] ? note->tallies[store] : note->tallies[!store];
    sharer->site = core->sim->sites->site_of_tally.items[tally];
    sharer->object = place.object;
    sharer->object_offset = address - place.start;
}

void sharing_add_stay(struct core *core, const struct line_note *note, bool invalidated) {
    struct sharing *sharing = core->process->why->sharing;
    uint64_t accesses = note->accesses[0] + note->accesses[1];
    uint64_t number = map_get(&sharing->by_address, note->address);
    if (!number) {
        if ((!invalidated && accesses < BUSY_STAY) || sharing->lines.count == MAX_LISTED)
            return;
        vector_push(&sharing->lines, (struct sim_shared_line){.process = core->process->number,
                                                              .address = note->address});
        number = sharing->lines.count;
        map_set(&sharing->by_address, note->address, number);
    }
    struct sim_shared_line *line = &sharing->lines.items[number - 1];
    struct sim_sharer *sharer = sharer_of(line, core->thread);
    locate(core, note, sharer);
    sharer->touched |= note->used[0] | note->used[1];
    sharer->written |= note->used[1];
    sharer->accesses += accesses;
    sharer->stores += note->accesses[1];
    line->accesses += accesses;
    line->invalidations += invalidated;
}

static int compare_sharers(const void *a, const void *b) {
    const struct sim_sharer *left = a, *right = b;
    return left->thread < right->thread ? -1 : 1;
}

// Keeps the frequent users, and returns whether one of them often stores to what another uses.
static bool judge(struct sim_shared_line *line) {
    uint64_t least = OFTEN;
    vector_each (sharer, &line->sharers)
        if (sharer->accesses / MINOR_SHARE > least)
            least = sharer->accesses / MINOR_SHARE;
    size_t kept = 0;
    vector_each (sharer, &line->sharers)
        if (sharer->accesses >= least)
            line->sharers.items[kept++] = *sharer;
    line->sharers.count = kept;
    vector_sort(&line->sharers, compare_sharers);

    bool shared = false;
    vector_each (writer, &line->sharers)
        vector_each (other, &line->sharers)
            if (other != writer && writer->stores >= least) {
                shared = true;
                line->falsely |= !(writer->written & other->touched);
            }
    return shared;
}

void sharing_finish(struct sim *sim, struct process *process) {
    struct sharing *sharing = process->why->sharing;
    vector_each (line, &sharing->lines) {
        if (judge(line))
            vector_push(&sim->result->shared_lines, *line);
        else
            vector_free(&line->sharers);
    }
    vector_free(&sharing->lines);
    map_free(&sharing->by_address);
    free(sharing);
}

static int compare_lines(const void *a, const void *b) {
    const struct sim_shared_line *left = a, *right = b;
    if (left->accesses != right->accesses)
        return left->accesses > right->accesses ? -1 : 1;
    if (left->process != right->process)
        return left->process < right->process ? -1 : 1;
    return left->address < right->address ? -1 : 1;
}

void sharing_rank(struct sim_result *result) {
    vector_sort(&result->shared_lines, compare_lines);
    while (result->shared_lines.count > MAX_REPORTED) {
        struct sim_shared_line dropped = vector_pop(&result->shared_lines);
        vector_free(&dropped.sharers);
    }
}
