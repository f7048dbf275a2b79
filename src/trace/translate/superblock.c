#include "trace/translate/superblock.h"

#include "trace/translate/invalidation.h"

enum {
    SAMPLED_WORDS = 96, // of a chunk's 8192
    HOT_SAMPLES = 32,   // about 2,700 runs, which pay for translating and compiling again
    // A superblock that was made early, from few samples, may be extended once.
    REFORM_SAMPLES = 512,
    MOST_GENERATIONS = 2,
    FEWEST_SAMPLES = 8,
    MOST_SLOTS = STREAM_MAX_RECORD_WORDS - 1 - 2 - MARK_WORDS,
};

// Of reaching a block from the superblock's start.
static const double least_chance = 0.3;

static struct record_type *types_of(const struct code_cache *cache) {
    return cache->translator->numbers.types.items;
}

// A majority vote, by pairing each record off against one that differs.
static void note_follower(struct record_type *type, uint32_t follower) {
    if (!type->lead)
        type->follower = follower;
    type->lead = (uint16_t)(type->lead + (type->follower == follower ? 1 : -1));
}

// A block that would gain nothing is looked at again each time that its heat has doubled.
static bool is_due(const struct translated_block *block, unsigned heat) {
    return !(heat & (heat - 1)) && block->generation < MOST_GENERATIONS &&
           heat >= (block->generation ? REFORM_SAMPLES : HOT_SAMPLES);
}

static void note_run(struct code_cache *cache, struct record_type *type,
                     const struct translated_block *next) {
    struct translated_block *block = type->block;
    if (block->samples == UINT16_MAX)
        return;
    block->samples++;
    type->samples++;
    note_follower(type, next->first_number);
    struct superblock superblock;
    if (is_due(block, ++block->heat) && !block->dead &&
        block == map_get_pointer(&cache->blocks, block->traits.address) &&
        superblock_find(cache, block, &superblock)) {
        block->hot = true;
        cache_forget_block(cache, block->traits.address);
    }
}

void superblock_sample(struct code_cache *cache, const uint64_t *next, const uint64_t *end) {
    end = end - next > SAMPLED_WORDS ? next + SAMPLED_WORDS : end;
    for (struct record_type *last = NULL, *type; next < end; next += type->words) {
        uint64_t number = *(const volatile uint64_t *)next;
        if (number >= cache->translator->numbers.types.count ||
            types_of(cache)[number].kind == RECORD_NONE)
            return;
        type = &types_of(cache)[number];
        if (type->kind == RECORD_MARK)
            continue;
        if (last && last->kind == RECORD_DEFINED && !last->lanes)
            note_run(cache, last, type->block);
        last = type;
    }
}

void superblock_note_exit(struct code_cache *cache, uint32_t number) {
    struct record_type *types = types_of(cache);
    if (cache->last_exit && types[cache->last_exit - 1].kind == RECORD_COUNTED)
        note_run(cache, &types[cache->last_exit - 1], types[number].block);
    cache->last_exit = cache->sampled ? 0 : number + 1;
    cache->sampled = false;
}

struct superblock_walk {
    struct code_cache *cache;
    struct superblock *superblock;
    unsigned slots;
    double chance;
    unsigned depth;
    uint64_t returns[PLAN_MAX_INSTRUCTIONS]; // of the calls on the way
};

static const struct record_type *likeliest_exit(const struct code_cache *cache,
                                                const struct plan *plan,
                                                const struct translated_block *block) {
    const struct record_type *exits = &types_of(cache)[block->first_number], *usual = exits;
    for (unsigned i = 1; i <= plan->side_exits; i++)
        usual = exits[i].samples > usual->samples ? &exits[i] : usual;
    return usual;
}

// Where the thread went after most of these records, or 0.
static uint64_t likeliest_target(const struct code_cache *cache, const struct record_type *exit) {
    const struct record_type *follower = &types_of(cache)[exit->follower];
    return exit->lead && follower->kind != RECORD_NONE ? follower->block->traits.address : 0;
}

// Adds the block as far as its usual exit. Returns where that leads, or 0 if that is not known.
static uint64_t walk_through(struct superblock_walk *walk, const struct plan *plan,
                             const struct record_type *exit) {
    uint64_t returned = 0;
    for (unsigned i = 0; i < exit->instructions; i++) {
        const struct instruction *instruction = &plan->steps[i].instruction;
        walk->superblock->addresses[walk->superblock->count++] = instruction->address;
        returned =
            instruction->flow == FLOW_RETURN && walk->depth ? walk->returns[--walk->depth] : 0;
        if (instruction->flow == FLOW_CALL || instruction->flow == FLOW_CALL_INDIRECT)
            walk->returns[walk->depth++] = instruction_end(instruction);
    }
    walk->slots += exit->words - 1u;
    walk->chance *= (double)exit->samples / exit->block->samples;
    if (returned)
        return returned;
    walk->chance *= (1 + (double)exit->lead / exit->samples) / 2;
    return likeliest_target(walk->cache, exit);
}

static bool can_join(const struct translated_block *block, const struct translated_block *head) {
    return block && block->samples >= FEWEST_SAMPLES && !block->traits.checked &&
           block->traits.module == head->traits.module;
}

// A superblock ends where some block already starts, and a loop's holds whole rounds. Otherwise
// each time round would start blocks in new places.
bool superblock_find(struct code_cache *cache, const struct translated_block *head,
                     struct superblock *superblock) {
    struct superblock_walk walk = {cache, superblock, .chance = 1};
    unsigned joined = 0, whole_rounds = 0;
    uint64_t next = head->traits.address;
    superblock->count = 0;
    for (struct translated_block *block; walk.chance >= least_chance; joined++) {
        block = map_get_pointer(&cache->blocks, next);
        if (!can_join(block, head))
            break;
        const struct plan *plan = planner_recall(cache->translator->planner, block);
        const struct record_type *exit = likeliest_exit(cache, plan, block);
        // A counting loop holds one round, and its rounds are not recorded.
        if (plan->traits.counting && (whole_rounds || plan_is_loop(plan)))
            break;
        if (superblock->count + exit->instructions > PLAN_MAX_INSTRUCTIONS ||
            walk.slots + exit->words - 1 > MOST_SLOTS ||
            (block != head && likeliest_target(cache, exit) == next))
            break;
        block->heat = block == head ? block->heat : 0;
        next = walk_through(&walk, plan, exit);
        whole_rounds = next == head->traits.address ? superblock->count : whole_rounds;
        if (plan->traits.marked && exit->instructions == plan->count)
            walk.chance = 0; // a mark ends any block
    }
    superblock->count = whole_rounds ? whole_rounds : superblock->count;
    superblock->addresses[superblock->count] = whole_rounds ? head->traits.address : next;
    return joined > 1;
}
