#include "trace/translate/cache.h"

#include "trace/follow/syscalls.h"
#include "trace/translate/emit.h"
#include "trace/translate/ring.h"
#include "trace/translate/route.h"
#include "trace/translate/turns.h"

#include <string.h>

// Only the pages that are used take memory. Later threads get less, since there may be thousands.
enum {
    FIRST_SIZE = CACHE_SPACING,
    LATER_SIZE = CACHE_SPACING / 4,
    LATER_CHUNKS = 8
};

// The sink keeps a dead block until its cache is flushed.
enum {
    MAX_DEAD_BLOCKS = 20000
};

// Room for the stub of a block that dies is set aside when it is made.
enum {
    STUB_SIZE = 24
};

bool cache_damaged(struct error *error) {
    return error_set(error, "the program has overwritten the memory that cachecheck shares with "
                            "it; look for a stray pointer, or use --engine step");
}

void cache_step_every_syscall(struct cache *cache, bool every) {
    cache->steps_every_syscall = every;
    for (int number = 0; number < SYSCALL_CLASSIFIED; number++)
        cache->memory.bytes[SYSCALL_TABLE + number] =
            (uint8_t)(every ? SYSCALL_NATIVE : syscall_classify(number));
}

struct cache *cache_new(struct translator *translator, bool is_first, struct error *error) {
    struct shared_segment memory;
    if (!segment_create(&memory, is_first ? FIRST_SIZE : LATER_SIZE, error))
        return NULL;
    struct cache *cache = memory_new(1, sizeof *cache);
    cache->translator = translator;
    cache->memory = memory;
    cache->control = (struct control *)memory.bytes;
    cache->chunks = is_first ? MAX_CHUNKS : LATER_CHUNKS;
    cache_step_every_syscall(cache, false);
    return cache;
}

static void drop_translations(struct cache *cache) {
    struct translator *translator = cache->translator;
    numbers_take_back(&translator->numbers, &cache->numbers, translator->tracer->sink);
    vector_each (piece, &cache->pieces) {
        if (piece->kind == PIECE_BLOCK)
            free(piece->block);
    }
    vector_each (module, &cache->by_module)
        vector_free(&module->live);
    vector_free(&cache->by_module);
    map_free(&cache->blocks);
    cache->dead_blocks = 0;
}

void cache_delete(struct cache *cache) {
    drop_translations(cache);
    vector_free(&cache->pieces);
    segment_close(&cache->memory);
    free(cache);
}

static struct assembler *start_piece(struct cache *cache, uint64_t address) {
    assembler_start(&cache->translator->assembler, cache->used, 0, address);
    return &cache->translator->assembler;
}

static uint32_t finish_piece(struct cache *cache, struct piece piece) {
    const struct assembler *as = &cache->translator->assembler;
    memcpy(cache->memory.bytes + as->start, as->bytes, as->at - as->start);
    piece.offset = as->start;
    vector_push(&cache->pieces, piece);
    cache->used = as->at;
    return as->start;
}

void cache_prepare(struct cache *cache, uint64_t bell) {
    cache->used = CODE;
    cache->routines = put_routines(start_piece(cache, 0), bell);
    finish_piece(cache, (struct piece){.kind = PIECE_ROUTINES, .address = bell});
    ring_prepare(cache);
}

static bool flush(struct cache *cache, struct error *error) {
    if (!turns_catch_up(cache, error))
        return false;
    drop_translations(cache);
    if (cache->pieces.count > 1)
        cache->used = cache->pieces.items[1].offset;
    cache->pieces.count = 1;
    cache->flushes++;
    memset(cache->memory.bytes + LOOKUP_TABLE, 0, LOOKUP_ENTRIES * sizeof(uint32_t));
    return true;
}

static void write_jump(uint8_t *bytes, uint32_t from, uint32_t to) {
    uint32_t distance = to - (from + JUMP_LENGTH);
    bytes[0] = 0xe9;
    memcpy(bytes + 1, &distance, sizeof distance);
}

void cache_link(struct cache *cache, uint32_t exit, uint32_t door) {
    if (exit >= CODE && exit < cache->used)
        write_jump(cache->memory.bytes + exit, exit, door);
}

// One store, since the thread may be about to pass through.
static void redirect_door(struct cache *cache, uint32_t door, uint32_t target) {
    _Atomic uint64_t *place = (_Atomic uint64_t *)(cache->memory.bytes + door - door % 8);
    uint64_t word = *place;
    write_jump((uint8_t *)&word + door % 8, door, target);
    *place = word;
}

static void list_as_live(struct cache *cache, const struct plan *plan, struct block *block) {
    struct live_block live = {UINT64_MAX, 0, block};
    for (unsigned i = 0; i < plan->count; i++) {
        const struct instruction *instruction = &plan->steps[i].instruction;
        live.start = instruction->address < live.start ? instruction->address : live.start;
        live.end =
            instruction_end(instruction) > live.end ? instruction_end(instruction) : live.end;
    }
    struct module_blocks *module = vector_reach(&cache->by_module, plan->traits.module);
    module->start = !module->live.count || live.start < module->start ? live.start : module->start;
    module->end = !module->live.count || live.end > module->end ? live.end : module->end;
    vector_push(&module->live, live);
}

static bool is_full(const struct cache *cache) {
    size_t needed = cache->used + cache->blocks.count * STUB_SIZE + 2 * (size_t)ASSEMBLER_CAPACITY;
    return needed > cache->memory.size || cache->dead_blocks > MAX_DEAD_BLOCKS;
}

bool cache_translate(struct cache *cache, uint64_t address, uint32_t *door, struct error *error) {
    struct translator *translator = cache->translator;
    if (is_full(cache) && !flush(cache, error))
        return false;
    const struct block *earlier = map_get_pointer(&cache->blocks, address);
    *door = earlier && !earlier->dead ? earlier->door : 0;
    if (*door)
        return true;
    struct block *block;
    struct route route;
    bool routed = earlier && earlier->stage == BLOCK_OUTGROWN && route_find(cache, earlier, &route);
    const struct plan *plan =
        planner_choose(translator->planner, cache->thread, address, routed ? &route : NULL, &block);
    if (!plan)
        return true;
    if (!numbers_assign(&translator->numbers, &cache->numbers, plan, block, error)) {
        free(block);
        return false;
    }
    uint32_t entry =
        put_block(start_piece(cache, address), &cache->routines, plan, block->first_number);
    finish_piece(cache, (struct piece){.kind = PIECE_BLOCK, .block = block});
    block->stage = routed ? BLOCK_ROUTED : BLOCK_GUESSED;
    *door = block->door = earlier && !routed ? earlier->door : entry;
    if (earlier)
        redirect_door(cache, earlier->door, entry);
    map_set_pointer(&cache->blocks, address, block);
    list_as_live(cache, plan, block);
    return true;
}

void cache_add_lookup(struct cache *cache, uint64_t address, uint32_t door) {
    uint32_t *chain = (uint32_t *)(cache->memory.bytes + LOOKUP_TABLE) + address % LOOKUP_ENTRIES;
    uint32_t base = cache->routines.lookup_miss;
    put_comparison(start_piece(cache, address), address, door, base + *chain);
    *chain =
        finish_piece(cache, (struct piece){.kind = PIECE_COMPARISON, .address = address}) - base;
}

static void kill_block(struct cache *cache, struct block *block) {
    if (block->dead)
        return;
    block->dead = true;
    cache->dead_blocks++;
    uint64_t address = block->traits.address;
    put_request(start_piece(cache, address), &cache->routines, REQUEST_LINK);
    redirect_door(cache, block->door,
                  finish_piece(cache, (struct piece){.kind = PIECE_STUB, .address = address}));
}

void cache_forget_block(struct cache *cache, uint64_t address) {
    struct block *block = map_get_pointer(&cache->blocks, address);
    if (block)
        kill_block(cache, block);
}

void cache_forget_code(struct cache *cache, uint64_t start, uint64_t end) {
    vector_each (module, &cache->by_module) {
        if (module->end <= start || module->start >= end)
            continue;
        for (size_t i = module->live.count; i-- > 0;) {
            struct live_block *live = &module->live.items[i];
            if (live->end <= start || live->start >= end)
                continue;
            kill_block(cache, live->block);
            *live = vector_pop(&module->live);
        }
    }
}

static const struct piece *piece_at(const struct cache *cache, uint32_t offset) {
    size_t low = 0, high = cache->pieces.count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(cache->pieces.items[middle].offset <= offset ? &low : &high) = middle;
    }
    return &cache->pieces.items[low];
}

bool cache_locate(struct cache *cache, uint64_t offset, struct whereabouts *whereabouts,
                  const struct block **block) {
    if (offset < CODE || offset >= cache->used)
        return false;
    const struct piece *piece = piece_at(cache, (uint32_t)offset);
    struct assembler *as = &cache->translator->assembler;
    *block = piece->kind == PIECE_BLOCK ? piece->block : NULL;
    assembler_start(as, piece->offset, (uint32_t)offset,
                    *block ? (*block)->traits.address : piece->address);
    if (*block)
        put_block(as, &cache->routines, planner_recall(cache->translator->planner, *block),
                  (*block)->first_number);
    else if (piece->kind == PIECE_ROUTINES)
        put_routines(as, piece->address);
    else if (piece->kind == PIECE_COMPARISON)
        put_comparison(as, piece->address, 0, 0);
    else
        put_request(as, &cache->routines, REQUEST_LINK);
    *whereabouts = as->at_probe;
    return as->found;
}
