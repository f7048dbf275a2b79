#include "trace/translate/links.h"

#include "trace/translate/emit.h"
#include "trace/translate/fragments.h"

static void write_jump(uint8_t *bytes, uint32_t from, uint32_t to) {
    struct x86_encoder code = x86_encoder_at(bytes, X86_JUMP_LENGTH);
    code.origin = from;
    x86_jump(&code, ZYDIS_MNEMONIC_JMP, to);
}

// By one store if it lies in an aligned word, as it does wherever a thread may be about to pass.
static void overwrite_with_jump(struct code_cache *cache, uint32_t at, uint32_t target) {
    if (at % 8 > 8 - X86_JUMP_LENGTH) {
        write_jump(cache->memory.bytes + at, at, target);
        return;
    }
    _Atomic uint64_t *place = (_Atomic uint64_t *)(cache->memory.bytes + at - at % 8);
    uint64_t word = *place;
    write_jump((uint8_t *)&word + at % 8, at, target);
    atomic_store_explicit(place, word, memory_order_release);
}

// That of the sampling copy stands just before the block's own.
static uint32_t entry_of(uint32_t link_entry, enum block_copy copy) {
    return link_entry - copy * X86_JUMP_LENGTH;
}

void cache_link(struct code_cache *cache, uint32_t exit, uint32_t link_entry) {
    enum block_copy copy = copy_at(cache, exit);
    if (copy == COPIES)
        return;
    struct exit_note note = {0};
    if (cache->routines.counting)
        memcpy(&note, cache->memory.bytes + exit, sizeof note);
    overwrite_with_jump(cache, exit, entry_of(link_entry, copy));
    uint32_t distance = entry_of(link_entry, copy) - note.branch;
    if (copy_at(cache, note.branch) == copy)
        memcpy(cache->memory.bytes + note.branch - sizeof distance, &distance, sizeof distance);
    if (copy == COPY_ORDINARY && copy_at(cache, note.sampling_exit) == COPY_SAMPLING)
        cache_link(cache, note.sampling_exit, link_entry);
}

void cache_redirect(struct code_cache *cache, uint32_t link_entry, uint32_t target, bool is_block) {
    for (enum block_copy copy = 0; copy < copies_of(cache); copy++)
        overwrite_with_jump(cache, entry_of(link_entry, copy),
                            is_block ? entry_of(target, copy) : target);
}

void cache_empty_lookup(struct code_cache *cache) {
    if (!cache->routines.counting)
        memset(cache->memory.bytes + LOOKUP_TABLE, 0, LOOKUP_ENTRIES * sizeof(uint32_t));
    else
        for (uint32_t entry = jump_table(0); entry < jump_table(COPIES); entry += 8)
            write_jump(cache->memory.bytes + entry, entry, cache->routines.lookup_miss);
}

// Returns the new head of the chain that began at `next`.
static uint32_t add_comparison(struct code_cache *cache, enum block_copy copy, uint64_t address,
                               uint32_t link_entry, uint32_t next) {
    put_comparison(start_fragment(cache, copy, address), &cache->routines, address,
                   entry_of(link_entry, copy), next);
    return finish_fragment(cache, copy,
                           (struct fragment){.kind = FRAGMENT_COMPARISON, .address = address});
}

static void add_to_jump_table(struct code_cache *cache, enum block_copy copy, uint64_t address,
                              uint32_t link_entry) {
    uint32_t entry = jump_table(copy) + 8 * (uint32_t)(address % JUMP_ENTRIES), distance;
    uint8_t *jump = cache->memory.bytes + entry;
    memcpy(&distance, jump + 1, sizeof distance);
    write_jump(
        jump, entry,
        add_comparison(cache, copy, address, link_entry, entry + X86_JUMP_LENGTH + distance));
}

void cache_add_lookup(struct code_cache *cache, uint64_t address, uint32_t link_entry) {
    if (cache->routines.counting) {
        for (enum block_copy copy = 0; copy < COPIES; copy++)
            add_to_jump_table(cache, copy, address, link_entry);
        return;
    }
    _Atomic uint32_t *chain =
        (_Atomic uint32_t *)(cache->memory.bytes + LOOKUP_TABLE) + address % LOOKUP_ENTRIES;
    uint32_t base = cache->routines.lookup_miss;
    *chain = add_comparison(cache, COPY_ORDINARY, address, link_entry, base + *chain) - base;
}
