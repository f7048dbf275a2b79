// The description of a machine: plain data, copied by assignment. docs/model.md defines each key.
#pragma once

#include "base/error.h"
#include "base/number.h"

#include <stddef.h>
#include <stdint.h>

enum cache_level {
    LEVEL_L1I,
    LEVEL_L1D,
    LEVEL_L2,
    LEVEL_L3,
    CACHE_LEVELS
};

enum tlb_level {
    LEVEL_ITLB,
    LEVEL_DTLB,
    LEVEL_STLB,
    TLB_LEVELS
};

extern const char *const cache_level_names[CACHE_LEVELS]; // "l1i", "l1d", "l2", "l3"
extern const char *const tlb_level_names[TLB_LEVELS];     // "itlb", "dtlb", "stlb"

enum policy {
    POLICY_LRU,
    POLICY_FIFO,
    POLICY_PLRU,
    POLICY_NRU,
    POLICY_RANDOM,
    POLICY_SRRIP,
    POLICY_MRU,
    POLICY_OPT, // needs the future: see cache/future.h
    POLICY_COUNT
};

// Whether a hit just after the line's fill changes the policy's state.
static inline bool policy_counts_second_use(enum policy policy) {
    return policy == POLICY_SRRIP;
}

enum inclusion {
    INCLUSION_NONE,
    INCLUSION_INCLUSIVE,
    INCLUSION_EXCLUSIVE,
};

enum prefetch {
    PREFETCH_NONE,
    PREFETCH_NEXT_LINE,
    PREFETCH_STREAM,
};

enum write_backs {
    WRITE_BACKS_QUIET,
    WRITE_BACKS_BEFORE,
    WRITE_BACKS_AFTER,
};

enum huge_pages {
    HUGE_NEVER,
    HUGE_MADVISE,
    HUGE_ALWAYS,
};

enum protocol {
    PROTOCOL_INVALIDATE,
    PROTOCOL_MESI,
    PROTOCOL_MSI,
};

enum {
    WAYS_FULL = 0, // fully associative, whatever the size
    MACHINE_MAX_LINE = 4096,
    MACHINE_MAX_LINES = 1 << 25, // in one cache: 2G of 64-byte lines
    MACHINE_MAX_TLB_ENTRIES = 1 << 20,
    MACHINE_MAX_VICTIMS = 1 << 16,
    MACHINE_MIN_PAGE = 16,
    MACHINE_HUGE_SHIFT = 21,
    MACHINE_HUGE_PAGE = 1 << MACHINE_HUGE_SHIFT,
    MACHINE_DEFAULT_QUANTUM = 200,
    LATENCY_UNIT = 1000, // latencies are in these parts of a cycle
};

struct machine_cache {
    uint64_t size; // 0 removes the level
    uint32_t ways, line;
    enum policy policy;
    bool write_through;
    bool allocate; // on a store that misses
    enum inclusion inclusion;
    enum prefetch prefetch;
    uint32_t victims, latency;

    // How machine_set comes by the size and the line.
    uint32_t sets;               // or 0, if the size stands alone
    bool size_given, sets_given; // since machine_inherit
    bool line_of_l1d;
};

struct machine_tlb {
    uint32_t entries; // 0 removes the level
    uint32_t ways;
    enum policy policy;
    uint32_t latency;
};

// What only the estimate of time needs. 0 means unknown. Fractions are in parts of LATENCY_UNIT.
struct machine_timing {
    uint32_t frequency;                                    // GHz
    uint32_t width;                                        // instructions a cycle
    uint32_t window;                                       // instructions in flight
    uint32_t mispredict, forward, floating, divide;        // cycles
    uint32_t l2_bandwidth, l3_bandwidth, memory_bandwidth; // GB/s
    uint32_t parallel_misses, parallel_walks;
    uint32_t fault;                                                // cycles
    uint32_t prefetch_distance, prefetch_stride, prefetch_streams; // lines, bytes, streams
};

struct machine {
    char name[64]; // for people; not a key
    struct machine_cache caches[CACHE_LEVELS];
    struct machine_tlb tlbs[TLB_LEVELS];
    bool unified; // fetches go to l1d, and there is no l1i
    uint64_t page;
    enum huge_pages huge;
    bool splits_huge; // the TLBs hold a huge page as small ones
    bool random_placement, zero_page;
    uint64_t seed;
    uint32_t quantum; // for the tracer: the instructions in a thread's turn
    bool data_only;   // no lower level stands in for an absent l1i or itlb
    enum write_backs write_backs;
    enum protocol protocol;
    uint32_t memory_latency, walk_latency;
    struct machine_timing timing;
};

struct machine machine_generic(void);

// Keys and values may have any letter case and surrounding spaces. These check each value alone;
// call machine_validate after the last change.
bool machine_set(struct machine *machine, const char *key, const char *value, struct error *error);
// "KEY=VALUE[,KEY=VALUE...]"
bool machine_set_list(struct machine *machine, const char *list, struct error *error);
// `option` is "I1", "D1" or "LL", and `value` "SIZE,WAYS,LINE". Cachegrind has two levels, so "LL"
// sets l3 and removes l2.
bool machine_set_cachegrind(struct machine *machine, const char *option, const char *value,
                            struct error *error);
// From here on, a new size replaces a level's sets, and new sets its size. Without this, both hold.
void machine_inherit(struct machine *machine);
// The message starts with the level or key that is at fault, such as "l1d".
bool machine_validate(const struct machine *machine, struct error *error);

// Every key, in the order of the manual. machine_set reads back what machine_get writes.
size_t machine_key_count(void);
struct numeral machine_key_name(size_t key);
struct numeral machine_get(const struct machine *machine, size_t key);
// The same by the name of a key, which must exist.
struct numeral machine_get_named(const struct machine *machine, const char *name);
// In every key; their names may differ.
bool machine_equal(const struct machine *a, const struct machine *b);
// Whether their TLBs do the same, which no cache can change.
bool machine_same_tlbs(const struct machine *a, const struct machine *b);
// The message for an unknown key suggests the nearest.
bool machine_key_find(const char *name, size_t *key, struct error *error);

static inline bool machine_has_cache(const struct machine *machine, enum cache_level level) {
    return machine->caches[level].size && !(level == LEVEL_L1I && machine->unified);
}

// The ways as a number, for a fully associative level too.
static inline uint32_t machine_cache_ways(const struct machine_cache *cache) {
    return cache->ways == WAYS_FULL ? (uint32_t)(cache->size / cache->line) : cache->ways;
}

static inline uint32_t machine_cache_sets(const struct machine_cache *cache) {
    return cache->size ? (uint32_t)(cache->size / cache->line / machine_cache_ways(cache)) : 0;
}

static inline uint32_t machine_tlb_ways(const struct machine_tlb *tlb) {
    return tlb->ways == WAYS_FULL ? tlb->entries : tlb->ways;
}

bool machine_has_inclusion(const struct machine *machine, enum inclusion inclusion);
bool machine_has_policy(const struct machine *machine, enum policy policy);
bool machine_has_byte_lines(const struct machine *machine);

// Whether the level takes one line from below for each miss and each prefetch, and no other.
static inline bool machine_fills_every_miss(const struct machine *machine, enum cache_level level) {
    const struct machine_cache *cache = &machine->caches[level];
    return cache->allocate && !cache->victims &&
           (level < LEVEL_L2 || cache->inclusion != INCLUSION_EXCLUSIVE);
}

static inline bool machine_mixes_pages(const struct machine *machine) {
    return machine->huge != HUGE_NEVER && machine->page < MACHINE_HUGE_PAGE;
}

static inline bool machine_translates_fetches(const struct machine *machine) {
    return machine->tlbs[LEVEL_ITLB].entries ||
           (machine->tlbs[LEVEL_STLB].entries && !machine->data_only);
}

// Each of these is CACHE_LEVELS where there is no such level.
enum cache_level machine_level_below(const struct machine *machine, enum cache_level level);
enum cache_level machine_first_data_level(const struct machine *machine);
enum cache_level machine_first_fetch_level(const struct machine *machine);
enum cache_level machine_last_level(const struct machine *machine);
