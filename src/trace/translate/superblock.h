// A block's first translation guesses which way its branches go, and ends at a call or an indirect
// jump. Once samples of the ring show that it is hot, it is translated again as a *superblock*,
// along the path that the thread usually takes from there, through other blocks. Records are then
// fewer and longer. That path is only advice, and the stream means the same whatever it says.
#pragma once

#include "trace/translate/cache_state.h"

// Notes some of the records at `next`, and kills the blocks that should become superblocks.
void superblock_sample(struct code_cache *cache, const uint64_t *next, const uint64_t *end);
// In its place, a counting translation has the exits of the blocks that lead up to each sample.
void superblock_note_exit(struct code_cache *cache, uint32_t number);
// False if the block would gain nothing. It uses the planner.
bool superblock_find(struct code_cache *cache, const struct translated_block *head,
                     struct superblock *superblock);
