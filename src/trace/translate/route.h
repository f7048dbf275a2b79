// A block's first translation guesses which way its branches go, and ends at any indirect jump.
// Once samples of the ring show that it is hot, it is translated again along its *route*: the way
// that the thread usually takes from there, through other blocks. Records are then fewer and
// longer. A route is only advice, and the stream means the same whatever it says.
#pragma once

#include "trace/translate/cache.h"

// Notes some of the records at `next`, and kills the blocks that have earned a route.
void route_sample(struct cache *cache, const uint64_t *next, const uint64_t *end);
// In its place, a counting translation has the exits of the blocks that lead up to each sample.
void route_note_exit(struct cache *cache, uint32_t number);
// False if the block would gain nothing. It uses the planner.
bool route_find(struct cache *cache, const struct block *head, struct route *route);
