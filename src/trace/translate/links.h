// The jumps between translations: direct links, the lookup of indirect targets, and redirection.
#pragma once

#include "trace/translate/cache_state.h"

// These take a `code_owner`. If it counts, or is to be emptied, its threads must be stopped or
// waiting.
void cache_link(struct code_cache *cache, uint32_t exit, uint32_t link_entry);
void cache_add_lookup(struct code_cache *cache, uint64_t address, uint32_t link_entry);
void cache_empty_lookup(struct code_cache *cache);

// The thread may be running. Unless the target is a block, both copies are led to the same place.
void cache_redirect(struct code_cache *cache, uint32_t link_entry, uint32_t target, bool is_block);
