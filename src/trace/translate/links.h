// The jumps between translations: direct links, the lookup of indirect targets, and doors.
#pragma once

#include "trace/translate/cache.h"

// These need the cache's thread to be stopped or waiting.
void cache_link(struct cache *cache, uint32_t exit, uint32_t door);
void cache_add_lookup(struct cache *cache, uint64_t address, uint32_t door);
void cache_empty_lookup(struct cache *cache);

// The thread may be running. Unless the target is a block, both copies are led to the same place.
void cache_redirect(struct cache *cache, uint32_t door, uint32_t target, bool is_block);
