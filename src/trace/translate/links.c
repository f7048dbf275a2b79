#include "trace/translate/links.h"

#include "trace/translate/emit.h"
#include "trace/translate/pieces.h"

static void write_jump(uint8_t *bytes, uint32_t from, uint32_t to) {
    uint32_t distance = to - (from + JUMP_LENGTH);
    bytes[0] = 0xe9;
    memcpy(bytes + 1, &distance, sizeof distance);
}

// That of the sampling copy stands just before the block's own.
static uint32_t door_of(uint32_t door, enum copy copy) {
    return door - copy * JUMP_LENGTH;
}

void cache_link(struct cache *cache, uint32_t exit, uint32_t door) {
    enum copy copy = copy_at(cache, exit);
    if (copy == COPIES)
        return;
    struct exit_note note = {0};
    if (cache->routines.counting)
        memcpy(&note, cache->memory.bytes + exit, sizeof note);
    write_jump(cache->memory.bytes + exit, exit, door_of(door, copy));
    uint32_t distance = door_of(door, copy) - note.branch;
    if (copy_at(cache, note.branch) == copy)
        memcpy(cache->memory.bytes + note.branch - sizeof distance, &distance, sizeof distance);
    if (copy == COPY_ORDINARY && copy_at(cache, note.twin) == COPY_SAMPLING)
        cache_link(cache, note.twin, door);
}

// One store, since the thread may be about to pass through.
static void redirect_door(struct cache *cache, uint32_t door, uint32_t target) {
    _Atomic uint64_t *place = (_Atomic uint64_t *)(cache->memory.bytes + door - door % 8);
    uint64_t word = *place;
    write_jump((uint8_t *)&word + door % 8, door, target);
    *place = word;
}

void cache_redirect(struct cache *cache, uint32_t door, uint32_t target, bool is_block) {
    for (enum copy copy = 0; copy < copies_of(cache); copy++)
        redirect_door(cache, door_of(door, copy), is_block ? door_of(target, copy) : target);
}

void cache_empty_lookup(struct cache *cache) {
    if (!cache->routines.counting)
        memset(cache->memory.bytes + LOOKUP_TABLE, 0, LOOKUP_ENTRIES * sizeof(uint32_t));
    else
        for (uint32_t entry = jump_table(0); entry < jump_table(COPIES); entry += 8)
            write_jump(cache->memory.bytes + entry, entry, cache->routines.lookup_miss);
}

// Returns the new head of the chain that began at `next`.
static uint32_t add_comparison(struct cache *cache, enum copy copy, uint64_t address, uint32_t door,
                               uint32_t next) {
    put_comparison(start_piece(cache, copy, address), &cache->routines, address,
                   door_of(door, copy), next);
    return finish_piece(cache, copy, (struct piece){.kind = PIECE_COMPARISON, .address = address});
}

static void add_to_jump_table(struct cache *cache, enum copy copy, uint64_t address,
                              uint32_t door) {
    uint32_t entry = jump_table(copy) + 8 * (uint32_t)(address % JUMP_ENTRIES), distance;
    uint8_t *jump = cache->memory.bytes + entry;
    memcpy(&distance, jump + 1, sizeof distance);
    write_jump(jump, entry,
               add_comparison(cache, copy, address, door, entry + JUMP_LENGTH + distance));
}

void cache_add_lookup(struct cache *cache, uint64_t address, uint32_t door) {
    if (cache->routines.counting) {
        for (enum copy copy = 0; copy < COPIES; copy++)
            add_to_jump_table(cache, copy, address, door);
        return;
    }
    uint32_t *chain = (uint32_t *)(cache->memory.bytes + LOOKUP_TABLE) + address % LOOKUP_ENTRIES;
    uint32_t base = cache->routines.lookup_miss;
    *chain = add_comparison(cache, COPY_ORDINARY, address, door, base + *chain) - base;
}
