#include "sim/x86_64/split.h"

#include "sim/x86_64/hit.h"
#include "sim/x86_64/registers.h"
#include "sim/x86_64/shortcut.h"

#define ADDRESS RSI
#define TALLY RDX

enum {
    LINE_BYTES = 1 << USUAL_LINE_SHIFT,
    PAGE_BYTES = 1 << USUAL_PAGE_SHIFT,
};

// It keeps ADDRESS and TALLY, as the shortcut does.
static void emit_piece(struct assembler *out, struct job *job) {
    with_register(out, LOAD, RDI, ADDRESS);
    with_register(out, LOAD, RAX, ADDRESS);
    emit_lookup(job);
    with_register(out, LOAD, ADDRESS, RDI);
    load_constant(out, RAX, true);
    put_return(out);
}

// As general_count_split, which is left the split that makes a tally spill.
static void emit_counts(struct assembler *out, const struct sim *sim, enum origin origin,
                        const uint8_t *decline) {
    const unsigned counters[] = {COUNTER_SPLITS, counter_of(LEVEL_L1D, LEVEL_LOOKUPS + origin)};
    with_memory(out, AND_TO_REG_32, TALLY, at(CORE, offsetof(struct core, tally_mask)));
    with_register(out, LOAD_32, RCX, TALLY);
    shift(out, WIDE, EXT_LEFT, RCX, number_log2(sizeof(struct tally)));
    load_constant(out, RAX, (uintptr_t)&sim->sites->tallies.small.items);
    with_memory(out, ADD_TO_REG, RCX, at(RAX, 0));
    for (size_t i = 0; i < COUNT_OF(counters); i++) {
        with_memory(out, WITH_BYTE, EXT_COMPARE, at(RCX, counters[i]));
        put(out, INT8_MAX, 1);
        branch(out, IF_NOT_BELOW, decline);
    }
    for (size_t i = 0; i < COUNT_OF(counters); i++) {
        with_memory(out, UNARY_BYTE, EXT_INCREMENT, at(RCX, counters[i]));
        with_memory(out, UNARY, EXT_INCREMENT,
                    at(CORE, offsetof(struct core, counters) + sizeof(uint64_t) * counters[i]));
    }
}

const uint8_t *split_compile(struct assembler *out, const struct sim *sim, enum origin origin,
                             const uint8_t *unsplit) {
    const uint8_t *decline = out->next;
    load_constant(out, RAX, false);
    put_return(out);

    struct job job = {sim,
                      out,
                      &(struct op){.origin = origin & 3},
                      .merged.stores = origin == ORIGIN_WRITE,
                      .stub = out->next,
                      .clock_used = {true, true}};
    with_register(out, LOAD, ADDRESS, RDI);
    branch(out, JUMP, unsplit);

    align(out, 64);
    const uint8_t *entry = out->next;
    with_register(out, LOAD_32, RAX, ADDRESS);
    with_constant(out, 0, EXT_AND, RAX, LINE_BYTES - 1);
    with_register(out, ADD_TO_REG, RAX, RCX);
    with_constant(out, 0, EXT_COMPARE, RAX, LINE_BYTES + 1);
    branch(out, IF_BELOW, unsplit);
    with_memory(out, LOAD_ADDRESS, RAX, at(ADDRESS, LINE_BYTES));
    with_constant(out, 0, EXT_AND, RAX, PAGE_BYTES - LINE_BYTES);
    branch(out, IF_ZERO, decline);
    shortcut_emit_pair_test(out, sim->current, origin, decline);
    emit_counts(out, sim, origin, decline);
    uint8_t *first = branch_later(out, CALL);
    with_constant(out, WIDE, EXT_ADD, ADDRESS, LINE_BYTES);
    with_constant(out, WIDE, EXT_AND, ADDRESS, -LINE_BYTES);
    aim(first, out->next);
    emit_piece(out, &job);
    return entry;
}
