// Data objects crossed with source lines: what each line did to each object in the first data
// cache.
#pragma once

#include "base/text.h"
#include "profile/profile.h"

struct crossing {
    const struct profile_site *site; // one of the line's
    const struct profile_object *object;
    uint32_t line_number; // the same for all crossings of one line; below their count
    uint32_t tally;       // in `tallies` below
    uint64_t misses;
    uint64_t stride; // the one that at least half of the misses had, or 0
    bool backwards;
    enum refetch refetch;                   // of the instruction that missed most
    bool huge_pages;                        // were asked for where it missed the TLB
    uint64_t site_accesses, site_conflicts; // of the instructions that missed, in any object
    uint64_t fetched_bytes, used_bytes;
    const struct profile_object *evictor; // that most often evicted its lines, or NULL
};

struct crossings {
    enum cache_level level;
    VECTOR(struct crossing) all; // the most misses first
    struct tally_store tallies;
};

// There are none without --why.
void crossings_build(struct crossings *crossings, const struct profile *profile);
void crossings_free(struct crossings *crossings);

// How many, of the first `limit`, have a thousandth as many misses as the first.
size_t crossings_hot(const struct crossings *crossings, size_t limit);
uint64_t crossing_count(const struct crossings *crossings, const struct crossing *crossing,
                        enum metric metric);

// A crossing for a table. What is not known is "-".
struct crossing_text {
    struct numeral class, stride, used; // as in "conflict 99%", "2,048", "12.5%"
    const char *object, *evictor;
    char *line; // the caller frees it
};
struct crossing_text crossing_text(const struct profile *profile, const struct crossings *crossings,
                                   const struct crossing *crossing);
