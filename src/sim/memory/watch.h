// Exact counts of the instructions that touch a few words, for hardware watchpoints to confirm.
//
// A word is adopted at the first touch of its page, so that its count is complete. Its line is
// never predicted, which makes every access to it a lookup and costs the other lines nothing.
#pragma once

#include "sim/counts/result.h"

enum {
    // A wider operand is an xsave area, of which the CPU skips what is not in use.
    WATCH_WIDEST_ACCESS = 64
};

// It gives up on a word that has more than `limit` hits. `line_shift` is the first level's.
struct watches *watches_new(uint32_t words, uint64_t limit, unsigned line_shift);
// Frees `watches`.
void watches_finish(struct watches *watches, struct sim_result *result);

void watch_offer(struct watches *watches, uint64_t address);
// Whether the address lies in a line that must not be predicted.
bool watch_covers(struct watches *watches, uint64_t address);
// A bit for each watched word that these bytes touch.
uint64_t watch_touched(const struct watches *watches, uint64_t address, uint64_t size);
// One instruction touched these words.
void watch_hit(struct watches *watches, uint64_t words, const struct stream_site *site);
void watch_abandon(struct watches *watches, uint64_t words);
// Whether an exec would end the counting, as it takes watchpoints away: all but the first do.
bool watches_have_begun(const struct watches *watches);
