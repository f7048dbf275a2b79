// Exact counts of the instructions that touch a few words, for hardware watchpoints to confirm.
//
// A word is adopted at the first touch of its page, so that its count is complete. Its line is
// never hinted, which sends every access to it the slow way and costs the other lines nothing.
#pragma once

#include "sim/model/model.h"

enum {
    // A wider operand is an xsave area, of which the CPU skips what is not in use.
    WATCH_WIDEST_ACCESS = 64
};

struct watches *watches_new(const struct sim_options *options);
// Frees `watches`.
void watches_finish(struct watches *watches, struct sim_result *result);

void watch_offer(struct core *core, uint64_t address);
// Whether the address lies in a line that must not be hinted.
bool watch_covers(struct core *core, uint64_t address);
// Whether any watched word may lie in the same 4K page.
bool watch_is_in_page(const struct core *core, uint64_t address);
// A bit for each watched word that these bytes touch.
uint64_t watch_touched(const struct core *core, uint64_t address, uint64_t size);
// One instruction touched these words.
void watch_hit(struct core *core, uint64_t words, const struct stream_site *site);
void watch_abandon(struct core *core, uint64_t words);
// An exec takes watchpoints away, so counting ends there.
void watch_exec(struct core *core);
