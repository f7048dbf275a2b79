// The counts that follow from the instructions alone, whatever the caches hold.
#pragma once

#include "sim/model/model.h"

struct run_counts {
    uint64_t instructions, loads, stores;
    uint64_t further_lines, further_pages; // fetched, past the first of each instruction
};

// A length of 0 is no instruction.
static inline struct run_counts run_counts_of(const struct layout *layout, uint64_t address,
                                              uint32_t length, uint64_t loads, uint64_t stores) {
    if (!length)
        return (struct run_counts){.loads = loads, .stores = stores};
    bool cached = layout->first_level[SIDE_FETCH] < CACHE_LEVELS;
    return (struct run_counts){
        1, loads, stores,
        cached ? further_pieces(address, length, layout->first_shift[SIDE_FETCH]) : 0,
        further_pieces(address, length, layout->page_shift)};
}

static inline void run_counts_add(struct run_counts *sum, const struct run_counts *each,
                                  uint64_t runs) {
    sum->instructions += each->instructions * runs;
    sum->loads += each->loads * runs;
    sum->stores += each->stores * runs;
    sum->further_lines += each->further_lines * runs;
    sum->further_pages += each->further_pages * runs;
}

static inline unsigned further_lines_counter(const struct sim *sim) {
    return counter_of(sim->layout.first_level[SIDE_FETCH], LEVEL_LOOKUPS + ORIGIN_FETCH);
}

static inline void runs_add_to_core(struct core *core, const struct run_counts *counts) {
    uint64_t *count = core->counters.count;
    core->sim->instructions += counts->instructions;
    count[COUNTER_INSTRUCTIONS] += counts->instructions;
    count[COUNTER_LOADS] += counts->loads;
    count[COUNTER_STORES] += counts->stores;
    count[further_lines_counter(core->sim)] += counts->further_lines;
    count[COUNTER_FURTHER_FETCH_PAGES] += counts->further_pages;
}

static inline void runs_add_further(struct sim *sim, uint32_t tally, const struct run_counts *each,
                                    uint64_t runs) {
    struct tallies *tallies = &sim->sites->tallies;
    tally_add(tallies, tally, further_lines_counter(sim), each->further_lines * runs);
    tally_add(tallies, tally, COUNTER_FURTHER_FETCH_PAGES, each->further_pages * runs);
}

static inline void runs_add_to_site(struct sim *sim, struct site *site,
                                    const struct run_counts *each, uint64_t runs) {
    site->instructions += each->instructions * runs;
    site->loads += each->loads * runs;
    site->stores += each->stores * runs;
    if (each->further_lines || each->further_pages)
        runs_add_further(sim, sites_tally(sim->sites, site), each, runs);
}
