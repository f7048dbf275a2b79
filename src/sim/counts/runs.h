// Sums of run_counts.
#pragma once

#include "sim/counts/sites.h"

static inline void run_counts_add(struct run_counts *sum, struct run_counts each, uint64_t runs) {
    sum->instructions += each.instructions * runs;
    sum->loads += each.loads * runs;
    sum->stores += each.stores * runs;
    sum->further_lines += each.further_lines * runs;
    sum->further_pages += each.further_pages * runs;
}

static inline void runs_add_to_counters(struct counters *counters, struct run_counts counts) {
    counters->count[GROUP_RETIRED][RETIRED_INSTRUCTIONS] += counts.instructions;
    counters->count[GROUP_RETIRED][RETIRED_LOADS] += counts.loads;
    counters->count[GROUP_RETIRED][RETIRED_STORES] += counts.stores;
    counters->count[GROUP_ACCESSES][ACCESS_FURTHER_LINES + ORIGIN_FETCH] += counts.further_lines;
    counters->count[GROUP_ACCESSES][ACCESS_FURTHER_FETCH_PAGES] += counts.further_pages;
}

static inline void runs_add_to_site(struct sites *sites, struct site *site, struct run_counts each,
                                    uint64_t runs) {
    site->instructions += each.instructions * runs;
    site->loads += each.loads * runs;
    site->stores += each.stores * runs;
    if (!each.further_lines && !each.further_pages)
        return;
    struct tally_column *column = &sites->tallies.columns[GROUP_ACCESSES];
    uint32_t tally = sites_tally(sites, site);
    tally_add(column, tally, ACCESS_FURTHER_LINES + ORIGIN_FETCH, each.further_lines * runs);
    tally_add(column, tally, ACCESS_FURTHER_FETCH_PAGES, each.further_pages * runs);
}
