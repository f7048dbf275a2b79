// Access points: what each line, the user's if there is one, did to each data object in the first
// data cache.
#pragma once

#include "base/text.h"
#include "profile/profile.h"

struct access_point {
    const struct profile_site *site; // one of the line's
    const struct profile_object *object;
    const struct profile_object *finest; // its allocation, or else the object
    uint32_t line_number; // the same for all access points of one line; below their count
    uint32_t tally;       // in `tallies` below
    uint64_t misses, coherence_misses;
    uint64_t line_wait, tlb_wait; // the estimated ns of waiting for lines, and for translations
    uint64_t stride;              // the one that at least half of the misses had, or 0
    bool backwards;
    enum refetch refetch;                   // of the instruction that missed most
    bool huge_pages;                        // were asked for where it missed the TLB
    uint64_t site_accesses, site_conflicts; // of the instructions that missed, in any object
    uint64_t fetched_bytes, used_bytes;
    const struct profile_object *evictor; // the finest that most often evicted its lines, or NULL
};

struct access_points {
    enum cache_level level;
    VECTOR(struct access_point) all; // the most misses first
    struct tally_store tallies;
};

// There are none without --why.
void access_points_build(struct access_points *points, const struct profile *profile);
// The same, but the heap blocks from one line stay one object.
void access_points_build_merged(struct access_points *points, const struct profile *profile);
void access_points_free(struct access_points *points);

// How many, of the first `limit`, have a thousandth as many misses as the first.
size_t access_points_hot(const struct access_points *points, size_t limit);
uint64_t access_point_count(const struct access_points *points, const struct access_point *point,
                            enum metric metric);

// An access point for a table. What is not known is "-".
struct access_point_text {
    struct numeral class, stride, used; // as in "conflict 99%", "2,048", "12.5%"
    const char *object, *evictor;
    char *line; // the caller frees it
};
struct access_point_text access_point_text(const struct profile *profile,
                                           const struct access_points *points,
                                           const struct access_point *point);
