// Reuse distances: for each lookup of a data line, how many other lines its thread has used since
// it last used that one. A fully associative LRU cache of N lines hits exactly when the distance
// is below N, so one pass gives the misses of every size.
//
// Each thread has a cache of its own, which nothing invalidates. Fetches are left out.
#pragma once

#include "sim/stream/stream.h"

struct reuse;

// `line` is a power of two.
struct reuse *reuse_new(uint32_t line);
void reuse_delete(struct reuse *reuse);
struct stream_sink *reuse_sink(struct reuse *reuse);

uint64_t reuse_lookups(const struct reuse *reuse);
// Of a cache that holds so many lines.
uint64_t reuse_misses(const struct reuse *reuse, uint64_t lines);
// The fewest lines with which only first uses miss.
uint64_t reuse_lines_needed(const struct reuse *reuse);
