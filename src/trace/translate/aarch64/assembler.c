#include "trace/translate/aarch64/assembler.h"

#include <assert.h>

_Static_assert(CACHE_SPACING <= 1 << 27, "a jump could not reach the whole cache");
_Static_assert(ASSEMBLER_CAPACITY <= 1 << 15, "tbz could not reach the whole fragment");
_Static_assert(sizeof(struct control) + 32 * (size_t)LONGEST_VECTOR <= VECTOR_AREA,
               "the saved vectors would overlap the control page");

static const struct state_location usual_state = {.pc_place = PC_CONSTANT,
                                                  .spilled = RESERVED_REGISTERS,
                                                  .incomplete = NO_GPR,
                                                  .outcome = NO_GPR};

struct assembler *assembler_new(void) {
    return memory_new(1, sizeof(struct assembler));
}

void assembler_start(struct assembler *as, uint32_t offset, uint32_t probe, uint64_t pc) {
    as->origin = offset;
    as->count = 0;
    as->reserved = between_blocks;
    as->probe = probe;
    as->found = false;
    as->now = usual_state;
    as->now.pc = pc;
}

struct written_code assembler_finish(const struct assembler *as) {
    assert(as->count <= COUNT_OF(as->words));
    return (struct written_code){(const uint8_t *)as->words, as->origin, here(as)};
}

void expect_pc_in_scratch(struct assembler *as) {
    as->now = usual_state;
    as->now.pc_place = SCRATCH_REGISTER;
}

void put_add(struct assembler *as, unsigned result, unsigned source, int64_t value) {
    uint32_t words[2];
    for (unsigned i = 0, count = encode_add(words, result, source, value); i < count; i++)
        put(as, words[i]);
}

void put_unsigned_field(struct assembler *as, unsigned result, unsigned source, unsigned low,
                        unsigned width) {
    put(as, encode_unsigned_field(result, source, low, width));
}

// The sign is kept, so that a small negative base still adds up with its displacement.
void put_untagged(struct assembler *as, unsigned result, unsigned source) {
    put(as, 0x93400000 | 55 << 10 | source << 5 | result);
}

void put_constant_start(struct assembler *as, unsigned reg, uint64_t value) {
    put(as, encode_move(MOVZ, reg, value, 0));
}

void put_constant_rest(struct assembler *as, unsigned reg, uint64_t value) {
    as->now.incomplete = (uint8_t)(as->now.spilled & gpr_bit(reg) ? NO_GPR : reg);
    as->now.constant = value;
    for (unsigned part = 1; part < 4; part++) {
        if ((uint16_t)(value >> 16 * part))
            put(as, encode_move(MOVK, reg, value, part));
    }
    as->now.incomplete = NO_GPR;
}

void put_constant(struct assembler *as, unsigned reg, uint64_t value) {
    if (~value <= UINT16_MAX) {
        put(as, encode_move(MOVN, reg, ~value, 0));
        return;
    }
    put_constant_start(as, reg, value);
    put_constant_rest(as, reg, value);
}

void put_code_address(struct assembler *as, unsigned reg, unsigned distance) {
    put(as, ADR | distance << 5 | reg);
}

void put_load(struct assembler *as, unsigned size, unsigned reg, unsigned base, size_t offset) {
    put(as, encode_transfer(LDR, size, reg, base, offset));
}

void put_store(struct assembler *as, unsigned size, unsigned reg, unsigned base, size_t offset) {
    put(as, encode_transfer(STR, size, reg, base, offset));
}

void put_load_acquire(struct assembler *as, unsigned size, unsigned reg, unsigned base) {
    put(as, encode_transfer(LDAR, size, reg, base, 0));
}

void put_store_release(struct assembler *as, unsigned size, unsigned reg, unsigned base) {
    put(as, encode_transfer(STLR, size, reg, base, 0));
}

// A load that depends on the register stays ordered, since dependencies pass through memory.
void put_spill(struct assembler *as, unsigned reg) {
    put_store(as, 8, reg, as->reserved.control, CONTROL(spilled) + 8 * reg);
    as->now.spilled |= gpr_bit(reg);
}

void put_restore(struct assembler *as, unsigned reg) {
    put_load(as, 8, reg, as->reserved.control, CONTROL(spilled) + 8 * reg);
    as->now.spilled &= ~gpr_bit(reg);
}

static void put_replace(struct assembler *as, enum gpr *role, enum gpr wanted, bool is_live) {
    enum gpr old = *role;
    if (old == wanted)
        return;
    put_spill(as, wanted);
    if (is_live)
        put_operation(as, ORR, wanted, ZR, old);
    if (as->now.pc_place == old)
        as->now.pc_place = (uint8_t)wanted;
    *role = wanted;
    put_restore(as, old);
}

void put_reserve(struct assembler *as, struct reserved_registers wanted) {
    put_replace(as, &as->reserved.control, wanted.control, true);
    put_replace(as, &as->reserved.cursor, wanted.cursor, true);
    put_replace(as, &as->reserved.scratch, wanted.scratch,
                as->now.pc_place == as->reserved.scratch);
}

void put_control_address(struct assembler *as) {
    uint32_t pages = -(here(as) >> 12); // adrp counts in 4K, whatever the size of a page
    put(as,
        0x90000000 | field(pages, 1, 0) << 29 | field(pages, 20, 2) << 5 | as->reserved.control);
}

void put_save(struct assembler *as, const struct routines *routines) {
    if (routines->counting)
        put_set(as, countdown, as->reserved.cursor);
}

void put_reload(struct assembler *as, const struct routines *routines) {
    put_load(as, 8, as->reserved.cursor, as->reserved.control,
             routines->counting ? CONTROL(countdown) : CONTROL(cursor));
}

uint32_t put_branch(struct assembler *as, uint32_t branch, uint32_t target) {
    uint32_t label = here(as);
    put(as, encode_branch(branch, label, target));
    return label;
}

uint32_t put_jump(struct assembler *as, uint32_t target) {
    return put_branch(as, B, target);
}

void put_jump_to_register(struct assembler *as, unsigned reg) {
    put(as, encode_operation(BR, 0, reg, 0));
}

void patch(struct assembler *as, uint32_t label) {
    uint32_t *word = &as->words[(label - as->origin) / INSTRUCTION_LENGTH % COUNT_OF(as->words)];
    *word = encode_branch(*word, label, here(as));
}
