// The tables of a profile that --why fills. sim/causes.h says exactly what each figure is.
#pragma once

#include "sim/counts/causes.h"
#include "sim/counts/metric.h"

#include <stdint.h>

// These numbers are in users' files.
enum data_kind {
    DATA_UNKNOWN,
    DATA_CODE,
    DATA_VARIABLE,
    DATA_HEAP,
    DATA_STACK,
    DATA_FILE,
};

// Between the steps in an allocation's names. Any purpose and number follow the last, after a
// space.
#define CHAIN_SEPARATOR " < "

struct profile_object {
    uint32_t kind;
    uint32_t name;      // a variable's, "stack", a file's path, or the allocating FILE:LINE
    uint32_t module;    // the name of the file that defines, allocates or holds it
    uint32_t file;      // the source that allocates it
    uint32_t statement; // a name: the text of the allocating line, if the source was there
    uint64_t size, blocks;
    // An *allocation* is the heap blocks that one chain of the user's lines led to. Its `name` has
    // enough of those to tell it from the others, and its `file` and `statement` are the last
    // one's.
    uint32_t chain; // a name with all of them; 0 in any other object
};

// Spans of different objects overlap where addresses were reused. "[unknown]" stands for the
// objects that have no row, as they never missed.
struct profile_span {
    uint64_t start, length;
    uint32_t object;
};

// Where the simulated run had a module, if that was one place.
struct profile_placement {
    uint32_t module;
    uint64_t shift; // from the addresses in its file to those at run time
};

// What one instruction did to one object.
struct profile_use {
    uint32_t site, object, tally;
    uint64_t stride, stride_misses;
    uint32_t backwards;
    uint64_t fetched_bytes, used_bytes;
    uint32_t evictor; // an object
    uint64_t evictor_count, evicted_count;
    uint32_t refetch; // an enum refetch
    uint32_t huge_pages;
    uint32_t allocation, evicting_allocation; // or 0
};

static inline uint64_t profile_use_key(uint32_t site, uint32_t object) {
    return (uint64_t)site << 32 | object;
}

// Only sets that missed are listed.
struct profile_set {
    uint32_t level, set;
    uint64_t misses;
};

struct profile_shared_line {
    uint64_t address;
    uint32_t falsely;
    uint64_t accesses, invalidations;
};

struct profile_sharer {
    uint32_t shared_line, thread, site, object;
    uint64_t offset; // in the object, of the thread's busiest bytes
    uint64_t accesses, stores;
};

struct profile_shared_offset {
    uint32_t sharer, site, object;
    uint64_t offset; // in the object
    uint64_t loads, stores, false_stores, true_stores;
    uint32_t field;      // a name, or 0
    uint32_t allocation; // or 0
};

// A struct that was accessed.
struct profile_type {
    uint32_t name, module;
    uint32_t file, line; // the file is a name
    uint64_t size;
};

// A type's members stand together, by offset. Row 0 is "no member".
struct profile_member {
    uint32_t type;
    uint32_t declaration; // a name
    uint64_t offset, size;
};

// As in "particle.position.x", in the member `position`. "[unknown]" and "[code]" have no member.
struct profile_field {
    uint32_t name, member, tally;
};

// What a field counts besides all that a use does.
static inline bool field_counts_access(unsigned metric) {
    return metric == METRIC_LOADS || metric == METRIC_STORES ||
           (metric >= METRIC_CACHE(LEVEL_L1D, CACHE_ACCESSES) &&
            metric <= METRIC_CACHE(LEVEL_L1D, CACHE_WRITES));
}
