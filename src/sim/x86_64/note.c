#include "sim/x86_64/note.h"

#include "sim/why/why.h"
#include "sim/x86_64/registers.h"

// The ops in one line, in their order.
struct group {
    struct op *ops[BLOCK_MAX_OPS];
    size_t count;
    struct op *lowest; // in address
};

static int32_t distance_of(const struct group *group, const struct op *op) {
    return (int32_t)(op->offset - group->lowest->offset);
}

static bool is_last_of_its_instruction(const struct group *group, size_t index) {
    const struct op *op = group->ops[index];
    while (++index < group->count)
        if (group->ops[index]->tally == op->tally && group->ops[index]->origin == op->origin)
            return false;
    return true;
}

// With the lowest address in RCX.
static void emit_last_addresses(struct assembler *out, const struct group *group) {
    for (size_t i = 0; i < group->count; i++) {
        const struct op *op = group->ops[i];
        if (!is_last_of_its_instruction(group, i))
            continue;
        int32_t distance = distance_of(group, op);
        if (distance)
            with_memory(out, LOAD_ADDRESS, RAX, at(RCX, (size_t)distance));
        with_memory(out, STORE, distance ? RAX : RCX,
                    at(LAST_ADDRESSES,
                       op->tally * sizeof(struct last_addresses) + op->origin * sizeof(uint64_t)));
    }
}

// With the note in RSI, and the lowest offset in the line in CL.
static void emit_use(struct assembler *out, const struct group *group, enum origin origin) {
    uint64_t bytes = 0;
    uint32_t count = 0;
    for (size_t i = 0; i < group->count; i++) {
        const struct op *op = group->ops[i];
        if (op->origin == origin) {
            bytes |= UINT64_MAX >> (64 - op->size) << distance_of(group, op);
            count++;
        }
    }
    if (!count)
        return;
    size_t by_origin = origin * sizeof(uint64_t);
    load_constant(out, RDX, bytes);
    with_register(out, SHIFT_BY_CL, EXT_LEFT, RDX);
    with_memory(out, OR_TO_MEMORY, RDX, at(RSI, offsetof(struct line_note, used) + by_origin));
    with_memory(out, WITH_CONSTANT, EXT_ADD,
                at(RSI, offsetof(struct line_note, accesses) + by_origin));
    put(out, count, 4);
}

// With the same registers.
static void emit_word_counts(struct assembler *out, const struct group *group) {
    _Static_assert(sizeof(struct word_count) / WORD_BITS == 2, "a word is found by scaling");
    with_memory(out, LOAD, RDX, at(RSI, offsetof(struct line_note, counts)));
    with_register(out, TEST, RDX, RDX);
    uint8_t *alone = branch_later(out, IF_ZERO);
    for (size_t i = 0; i < group->count; i++) {
        const struct op *op = group->ops[i];
        with_memory(out, LOAD_ADDRESS, RAX, at(RCX, (size_t)distance_of(group, op)));
        with_constant(out, 0, EXT_AND, RAX, (LINE_WORDS - 1) * WORD_BITS);
        struct memory word = {RDX, RAX, 1, op->origin * (int32_t)sizeof(struct word_counts)};
        with_memory(out, UNARY & ~WIDE, EXT_INCREMENT, word);
        word.displacement += (int32_t)offsetof(struct word_count, tally);
        store_constant(out, word, op->tally, sizeof op->tally);
    }
    aim(alone, out->next);
}

void emit_note(const struct job *job, struct block *block, const struct merged_ops *merged) {
    _Static_assert(sizeof(struct line_note) == 1 << 6, "notes are found by a shift");
    struct assembler *out = job->out;
    unsigned line_shift = job->sim->layout.first_shift[SIDE_DATA];
    shift(out, 0, EXT_LEFT, RSI, 6);
    with_register(out, ADD_TO_REG, RSI, NOTES);
    with_memory(out, LOAD, RCX, at(RSI, offsetof(struct line_note, shadow_age)));
    with_memory(out, STORE, CLOCK, at(RCX, 0));
    if (job->op->origin == ORIGIN_FETCH || job->op->size > 1 << line_shift)
        return;

    struct group group;
    group.count = 0;
    group.lowest = job->op;
    ptrdiff_t member = job->op - block->ops;
    do {
        group.ops[group.count++] = &block->ops[member];
        if (distance_of(&group, &block->ops[member]) < 0)
            group.lowest = &block->ops[member];
    } while ((member = merged->ops[member].next_member) != NO_MEMBER);

    struct job lowest = *job;
    lowest.op = group.lowest;
    emit_address(out, RCX, &lowest);
    emit_last_addresses(out, &group);
    if (line_shift < 6)
        with_constant(out, 0, EXT_AND, RCX, (1 << line_shift) - 1);
    emit_use(out, &group, ORIGIN_READ);
    emit_use(out, &group, ORIGIN_WRITE);
    emit_word_counts(out, &group);
}
