// Changes code that other cores may be running. Three rules of the Arm Architecture Reference
// Manual apply:
//
// 1. Instruction fetches do not see stores until the lines have been cleaned from the data caches
//    and invalidated in the instruction caches. Both operations reach every core.
// 2. "Concurrent modification and execution of instructions": a core that is passing sees either
//    the old instruction or the new, but only if both are among a few, such as nop and b. So
//    whatever is overwritten here is one of those two, and so is what replaces it.
// 3. "Ordering of instruction fetches": a core that fetches a new jump also fetches the new code
//    that was published before that jump was stored. That does not hold for an address that it
//    loads as data. So indirect jumps go through a table of jumps, and a thread that is given an
//    address in the control page executes an isb. One that we resume has had the same from the
//    kernel's return.
//
// A core may go on seeing an old nop or jump for a while. That leads it to ask again, or to a block
// that has only just died, until it next executes an isb, as its program must before changed code.
//
// tests/litmus/ checks these orderings and those of the data against Arm's model.
#include "trace/translate/aarch64/assembler.h"
#include "trace/translate/cache_state.h"

static _Atomic uint32_t *word_at(const uint8_t *code, uint32_t at) {
    return (_Atomic uint32_t *)(code + at - at % INSTRUCTION_LENGTH);
}

// Not by memcpy: QEMU 7.2 can go on running the old code after SVE's stores have replaced it.
void write_code(uint8_t *code, struct written_code written) {
    const uint32_t *word = (const uint32_t *)written.bytes;
    for (uint32_t at = written.start; at < written.end; at += INSTRUCTION_LENGTH)
        atomic_store_explicit(word_at(code, at), *word++, memory_order_relaxed);
}

void write_jump(uint8_t *code, uint32_t at, uint32_t target) {
    atomic_store_explicit(word_at(code, at), encode_branch(B, at, target), memory_order_relaxed);
}

// dc cvau, dsb ish, ic ivau, dsb ish. The last waits until every core has done its part, and some
// versions of LLVM's run-time library leave it out.
//
// These take our address of the code, not the program's. Data caches go by physical addresses. An
// instruction cache may take its set from the virtual one, as a Cortex-A53's does, and the
// architecture then promises nothing for another address. We rely on ways of at most
// CODE_ALIGNMENT, below which the two addresses agree.
void publish_code(uint8_t *code, uint32_t start, uint32_t end) {
    __builtin___clear_cache((char *)code + start, (char *)code + end);
    __asm__ volatile("dsb ish" ::: "memory");
}

void overwrite_with_jump(uint8_t *code, uint32_t at, uint32_t target) {
    write_jump(code, at, target);
    publish_code(code, at, at + INSTRUCTION_LENGTH);
}

uint32_t jump_target(const uint8_t *code, uint32_t at) {
    return at + 4 * (uint32_t)signed_field(*word_at(code, at), 25, 0);
}

// See put_link_request.
uint32_t link_exit(struct code_cache *cache, uint32_t exit, uint32_t target) {
    overwrite_with_jump(cache->memory.bytes, exit, target);
    return cache->routines.counting ? *word_at(cache->memory.bytes, exit + 2 * INSTRUCTION_LENGTH)
                                    : 0;
}
