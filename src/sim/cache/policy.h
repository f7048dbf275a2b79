// What a replacement policy provides. Each has a file in policies/.
#pragma once

#include "sim/cache/cache.h"

struct policy_rules {
    bool needs_words;
    // The way to replace in a full set. No age has reached `now`.
    uint32_t (*victim)(struct cache *cache, uint32_t set, uint64_t now);
    // Optional. The slot has its new age.
    void (*filled)(struct cache *cache, uint32_t slot);
    // Optional, and only called for a wide cache, after a hit or a fill.
    void (*used_in_wide_set)(struct cache *cache, uint32_t slot);
};

extern const struct policy_rules policy_lru, policy_fifo, policy_plru, policy_nru, policy_random,
    policy_srrip;
