// Takes a queue of requests through one level, in a tight loop that is compiled for its form.
#pragma once

#include "sim/model/level.h"

enum {
    REQUESTS_AT_ONCE = 127 // so that their counts fit a packed word
};

struct pass {
    struct demand demand;   // whose tally and origin are each request's
    uint32_t tally_count;   // the requests have none beyond
    struct lookup_log *log; // or NULL
};

typedef void level_pass(struct level *level, struct pass *pass, struct requests requests);
// Pages are taken from the queue's end.
typedef void tlb_pass(struct cache *tlb, struct pass *pass, struct requests pages);

level_pass *pass_for_level(const struct machine *machine, enum cache_level level, bool vectors,
                           bool classifies);
tlb_pass *pass_for_tlb(const struct machine *machine, bool vectors);
