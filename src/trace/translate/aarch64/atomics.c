// Which atomic instructions are acquires: those that say so, and those that a barrier follows. And
// which helpers and exclusive sequences stand for one.
#include "trace/translate/sync_points.h"

// In instructions.
enum {
    SEQUENCE_LENGTH = 16, // from a load-exclusive to its store
    BARRIER_DISTANCE = 4,
    HELPER_LENGTH = 5, // up to its atomic
};

static bool is_barrier(uint32_t word) {
    return (word & 0xfffff1df) == 0xd503319f; // a dmb or a dsb that orders loads
}

static const struct instruction *load_of_sequence(uint64_t store, struct code_reader *reader) {
    for (uint64_t back = 1; back <= SEQUENCE_LENGTH; back++) {
        const struct instruction *load = reader->fetch(reader, store - back * INSTRUCTION_LENGTH);
        if (load && is_exclusive(load->word) && !load->atomic)
            return load;
    }
    return NULL;
}

static bool sequence_acquires(uint64_t store, struct code_reader *reader) {
    const struct instruction *load = load_of_sequence(store, reader);
    return !load || load->acquires; // one that is elsewhere may
}

bool atomic_acquires(const struct instruction *instruction, struct code_reader *reader) {
    if (instruction->acquires ||
        (is_exclusive(instruction->word) && sequence_acquires(instruction->address, reader)))
        return true;
    for (unsigned i = 0; i < BARRIER_DISTANCE && instruction->flow <= FLOW_BRANCH; i++) {
        instruction = reader->fetch(reader, instruction_end(instruction));
        if (!instruction || is_barrier(instruction->word))
            return instruction;
    }
    return false;
}

// Compilers put each atomic in a helper, which tests for LSE and falls through to that instruction.
static bool helper_as_one(const struct instruction *call, struct code_reader *reader,
                          struct instruction *whole) {
    uint64_t address = call->target;
    for (unsigned i = 0; i < HELPER_LENGTH; i++, address += INSTRUCTION_LENGTH) {
        const struct instruction *next = reader->fetch(reader, address);
        if (!next || (next->flow != FLOW_NEXT && next->flow != FLOW_BRANCH))
            return false;
        if (!next->atomic)
            continue;
        *whole = *next;
        whole->address = call->address;
        return !is_exclusive(next->word) && atomic_acquires(next, reader) &&
               (next = reader->fetch(reader, address + INSTRUCTION_LENGTH)) &&
               next->flow == FLOW_RETURN;
    }
    return false;
}

// orr, which is also the mov of a register, and the mov of a constant.
static bool only_sets_bits(uint32_t word) {
    return (word & 0x7f200000) == 0x2a000000 || (word & 0x7f800000) == 0x32000000 ||
           (word & 0x7f800000) == 0x52800000;
}

// Only one that swaps or sets bits, from its load to the branch that tries again. One that compares
// leaves before its store while it fails, so its load is a spin loop's.
static bool sequence_as_one(const struct instruction *store, struct code_reader *reader,
                            struct instruction *whole) {
    const struct instruction *next = load_of_sequence(store->address, reader);
    if (!next)
        return false;
    *whole = *next;
    gpr_set own = whole->written;
    for (uint64_t address = instruction_end(whole); address < store->address;
         address += INSTRUCTION_LENGTH) {
        if (!(next = reader->fetch(reader, address)) || !only_sets_bits(next->word))
            return false;
        whole->read |= next->read & ~own;
        own |= next->written;
    }
    whole->read |= store->used & ~(own | store->written);
    whole->atomic = true;
    next = reader->fetch(reader, instruction_end(store));
    if (!next || next->flow != FLOW_BRANCH || next->target != whole->address)
        return false;
    whole->length = (uint8_t)(instruction_end(next) - whole->address);
    return true;
}

bool atomic_as_one(const struct instruction *part, struct code_reader *reader,
                   struct instruction *whole) {
    return part->flow == FLOW_CALL
               ? helper_as_one(part, reader, whole)
               : is_exclusive(part->word) && sequence_as_one(part, reader, whole);
}
