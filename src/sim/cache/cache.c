#include "sim/cache/cache.h"

#include "base/memory.h"
#include "sim/cache/policy.h"
#include "sim/cache/wide.h"

#include <string.h>

static const struct policy_rules *const POLICIES[] = {
    [POLICY_LRU] = &policy_lru, [POLICY_FIFO] = &policy_fifo,     [POLICY_PLRU] = &policy_plru,
    [POLICY_NRU] = &policy_nru, [POLICY_RANDOM] = &policy_random, [POLICY_SRRIP] = &policy_srrip,
};

static uint32_t stride_of(uint32_t ways) {
    return ways <= 4 ? 4 : (ways + 7) / 8 * 8;
}

size_t cache_slot_count(const struct cache_shape *shape) {
    return (size_t)shape->sets * stride_of(shape->ways);
}

static void pad_set(const struct cache *cache, uint32_t set) {
    for (uint32_t way = cache->ways; way < cache->stride; way++) {
        cache->slots.ages[set * cache->stride + way] = NEVER_OLDEST;
        if (cache->policy_words)
            cache->policy_words[set * cache->stride + way] = NEVER_OLDEST;
    }
}

// A large cache starts as untouched zeroes, which makes a new process cheap. A tag of 0 can only be
// mistaken for a line in set 0, and a set's padding can wait for its first fill.
void cache_init(struct cache *cache, const struct cache_shape *shape,
                const struct set_search *search, const struct slots *slots) {
    size_t count = cache_slot_count(shape);
    *cache = (struct cache){
        .sets = shape->sets,
        .ways = shape->ways,
        .stride = stride_of(shape->ways),
        .owns_slots = !slots,
        .search = search,
        .set_states = memory_new(shape->sets, sizeof *cache->set_states),
        .policy = POLICIES[shape->policy],
        .random_state = shape->seed,
    };
    cache->slots = slots ? *slots
                         : (struct slots){.tags = memory_new(count, sizeof(uint64_t)),
                                          .ages = memory_new(count, sizeof(uint64_t)),
                                          .flags = memory_new(count, 1)};
    if (cache->policy->needs_words)
        cache->policy_words = memory_new(count, sizeof *cache->policy_words);
    if (cache->ways > CACHE_MAX_SCANNED_WAYS)
        cache->wide = wide_new(count);
    else
        memset(cache->slots.tags, 0xff, cache->stride * sizeof(uint64_t));
    for (uint32_t set = 0; slots && set < cache->sets; set++)
        pad_set(cache, set);
}

void cache_free(struct cache *cache) {
    if (cache->owns_slots) {
        free(cache->slots.tags);
        free(cache->slots.ages);
        free(cache->slots.flags);
    }
    free(cache->set_states);
    free(cache->policy_words);
    wide_delete(cache->wide);
}

uint32_t cache_find(const struct cache *cache, uint64_t line) {
    if (cache->wide)
        return wide_find(cache->wide, cache->slots.tags, line);
    uint32_t first = set_of_line(line, cache->sets) * cache->stride;
    uint32_t way = cache->search->find(cache->slots.tags + first, cache->stride, line);
    return way == NO_SLOT ? NO_SLOT : first + way;
}

bool cache_touch_is_plain(const struct cache *cache) {
    return !cache->wide || !cache->policy->used_in_wide_set;
}

void cache_touch(struct cache *cache, uint32_t slot, uint64_t now) {
    cache->slots.ages[slot] = now;
    if (!cache_touch_is_plain(cache))
        cache->policy->used_in_wide_set(cache, slot);
}

static uint32_t take_empty_way(struct cache *cache, uint32_t set) {
    struct set_state *state = &cache->set_states[set];
    if (!state->filled++)
        pad_set(cache, set);
    const uint8_t *flags = cache->slots.flags + (size_t)set * cache->stride;
    const uint8_t *gap = flags + state->first_gap;
    if (*gap)
        gap = memchr(gap, 0, cache->ways - state->first_gap);
    state->first_gap = (uint32_t)(gap - flags) + 1;
    return state->first_gap - 1;
}

static void set_line(struct cache *cache, uint32_t slot, uint64_t line, uint8_t flags) {
    if (cache->wide && cache->slots.flags[slot])
        wide_remove(cache->wide, cache->slots.tags, slot);
    cache->slots.tags[slot] = line;
    cache->slots.flags[slot] = flags;
    if (cache->slots.keys)
        cache->slots.keys[slot] = NO_LINE;
    if (cache->wide && flags)
        wide_add(cache->wide, line, slot);
}

uint32_t cache_fill(struct cache *cache, uint64_t line, uint64_t now, struct victim *victim) {
    uint32_t set = set_of_line(line, cache->sets);
    bool full = cache->set_states[set].filled == cache->ways;
    uint32_t way = full ? cache->policy->victim(cache, set, now) : take_empty_way(cache, set);
    uint32_t slot = set * cache->stride + way;
    *victim = (struct victim){cache->slots.tags[slot], cache->slots.flags[slot]};
    set_line(cache, slot, line, LINE_VALID);
    cache_touch(cache, slot, now);
    if (cache->policy->filled)
        cache->policy->filled(cache, slot);
    return slot;
}

void cache_remove(struct cache *cache, uint32_t slot) {
    struct set_state *state = &cache->set_states[slot / cache->stride];
    uint32_t way = slot % cache->stride;
    set_line(cache, slot, NO_LINE, 0);
    state->filled--;
    if (way < state->first_gap)
        state->first_gap = way;
}

uint32_t cache_oldest(struct cache *cache, uint32_t set, const uint64_t *times) {
    size_t first = (size_t)set * cache->stride;
    if (cache->wide)
        return wide_oldest(cache->wide, &cache->set_states[set], first, cache->ways, times + first);
    return cache->search->oldest(times + first, cache->stride);
}
