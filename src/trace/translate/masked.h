// An instruction under an opmask makes one access, from its first active lane to its last. The C
// library's string functions are full of them on a CPU with AVX-512, and steps are slow. So each
// span of lanes that occurs becomes a block of its own, whose number takes the place of the one in
// the record.
#pragma once

#include "trace/translate/cache_state.h"

// Renumbers this RECORD_MASKED, and those that follow it before `end`.
bool masked_renumber(struct code_cache *cache, uint32_t number, uint64_t *record,
                     const uint64_t *end, struct error *error);
