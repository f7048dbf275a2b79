// Shares the sink out among threads. Those that have records waiting take short turns, in a fixed
// order. This is the model of how their accesses interleave.
#pragma once

#include "trace/translate/code_cache.h"

// Reads about a chunk in all. Sets `worked` if there was anything to read.
bool turns_take_round(struct translator *translator, bool *worked, struct error *error);
// Reads all of one cache's records, still in turns with the other threads of its space.
bool turns_catch_up(struct code_cache *cache, struct error *error);
