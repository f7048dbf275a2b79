#include "sim/reference_cache.h"

#include "support/test.h"

struct ref_cache ref_cache_new(uint32_t sets, uint32_t ways, enum policy policy, uint64_t seed) {
    return (struct ref_cache){sets, ways, policy,
                              0,    seed, memory_new((size_t)sets * ways, sizeof(struct ref_way))};
}

static struct ref_way *set_of(const struct ref_cache *cache, uint64_t line) {
    return cache->all + line % cache->sets * cache->ways;
}

struct ref_way *ref_cache_find(const struct ref_cache *cache, uint64_t line) {
    struct ref_way *set = cache->sets ? set_of(cache, line) : NULL;
    for (uint32_t i = 0; set && i < cache->ways; i++)
        if (set[i].valid && set[i].line == line)
            return &set[i];
    return NULL;
}

void ref_cache_hit(struct ref_cache *cache, struct ref_way *way) {
    way->used_at = ++cache->time;
    way->recently_used = true;
    way->distance = 0;
    struct ref_way *set = set_of(cache, way->line);
    for (size_t node = cache->ways + (way - set); node > 1; node /= 2)
        set[node / 2].points_right = node % 2 == 0;
}

static uint32_t by_time(const struct ref_cache *cache, const struct ref_way *set) {
    uint32_t best = 0;
    for (uint32_t i = 1; i < cache->ways; i++)
        if (cache->policy == POLICY_LRU   ? set[i].used_at < set[best].used_at
            : cache->policy == POLICY_MRU ? set[i].used_at > set[best].used_at
                                          : set[i].filled_at < set[best].filled_at)
            best = i;
    return best;
}

static uint32_t first_distant_or_unused(const struct ref_cache *cache, struct ref_way *set) {
    for (;;) {
        for (uint32_t i = 0; i < cache->ways; i++)
            if (cache->policy == POLICY_NRU ? !set[i].recently_used : set[i].distance == 3)
                return i;
        for (uint32_t i = 0; i < cache->ways; i++) {
            set[i].recently_used = false;
            set[i].distance++;
        }
    }
}

static uint32_t choose_way(struct ref_cache *cache, struct ref_way *set) {
    for (uint32_t i = 0; i < cache->ways; i++)
        if (!set[i].valid)
            return i;
    if (cache->ways <= 1)
        return 0;
    if (cache->policy == POLICY_RANDOM)
        return test_random(&cache->seed) % cache->ways;
    if (cache->policy == POLICY_NRU || cache->policy == POLICY_SRRIP)
        return first_distant_or_unused(cache, set);
    if (cache->policy != POLICY_PLRU)
        return by_time(cache, set);
    uint32_t node = 1;
    while (node < cache->ways)
        node = 2 * node + set[node].points_right;
    return node - cache->ways;
}

struct ref_way *ref_cache_fill(struct ref_cache *cache, uint64_t line, struct ref_way *victim) {
    struct ref_way *set = set_of(cache, line), *way = &set[choose_way(cache, set)];
    *victim = *way;
    way->valid = true;
    way->dirty = way->prefetched = false;
    way->line = line;
    ref_cache_hit(cache, way);
    way->filled_at = way->used_at;
    way->distance = 2;
    return way;
}
