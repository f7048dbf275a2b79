// What the caller of a simulation may supply.
#pragma once

#include "sim/counts/counter.h"
#include "sim/stream/stream.h"

// Hears of each miss that counts towards a metric such as l2.read_misses, in the order in which
// they happen. A consumer embeds this as its first member.
struct miss_observer {
    enum metric metric;
    void (*miss)(struct miss_observer *observer, const struct stream_site *site);
};

// Hears of each predicted page fault inside the region. A consumer embeds this.
struct fault_observer {
    void (*fault)(struct fault_observer *observer, uint32_t thread, const struct stream_site *site,
                  uint64_t address, uint64_t page_size);
};

// The nearest levels that hold an address.
struct residence {
    enum cache_level cache; // CACHE_LEVELS for memory
    enum tlb_level tlb;     // TLB_LEVELS for a walk
};

enum lookup_cause {
    CAUSE_DEMAND,
    CAUSE_PREFETCH,
    CAUSE_WRITE_BACK, // where memory.writebacks makes that an access
};

// Addresses are as the level sees them: physical in a cache, and virtual in a TLB.
struct observed_lookup {
    bool is_tlb;
    unsigned level; // an enum cache_level, or an enum tlb_level
    enum lookup_cause cause;
    uint64_t address;
    bool missed, in_victim_cache;
    enum miss_class class; // of a miss under `why`; otherwise MISS_CLASSES
    bool evicted, wrote_back;
    // Where the line or page that it replaced starts, and the dirty line that left. They differ
    // only with a victim cache.
    uint64_t victim, written;
    bool huge, victim_huge; // in a TLB
};

enum bus_transaction {
    BUS_NONE,
    BUS_READ,
    BUS_READ_EXCLUSIVE,
    BUS_UPGRADE,
};

// The part of a load, a store or a fetch that lies in one line.
struct observed_access {
    uint32_t thread;
    struct stream_site site;
    enum origin origin;
    uint64_t address; // virtual
    uint32_t size;
    bool continues; // an access that began in the line before
    // The TLBs first, then the caches in the order in which they were asked.
    const struct observed_lookup *lookups;
    size_t lookup_count;

    // Under a protocol with states.
    enum bus_transaction bus;
    bool flushed;       // another core wrote the line back
    const char *states; // afterwards, by thread: M, E, S or I, or a space for one that is not there
};

enum {
    OBSERVED_MOST_LINES = 256
};

// What a level of at most OBSERVED_MOST_LINES lines or entries holds.
struct observed_contents {
    uint32_t thread;
    bool is_tlb, is_victim_cache;
    unsigned level;
    uint32_t sets, ways;
    struct observed_way {
        bool valid, dirty, huge;
        char state;             // under a protocol, in a private cache; otherwise 0
        uint64_t address;       // of the line or page
    } all[OBSERVED_MOST_LINES]; // set by set
};

// Hears of each access inside the region, in order. It makes a simulation some 30 times as slow. A
// consumer embeds this as its first member.
struct lookup_observer {
    bool hears_fetches;
    void (*access)(struct lookup_observer *observer, const struct observed_access *access);
    // If not NULL, called whenever a thread leaves the region, or ends in it.
    void (*contents)(struct lookup_observer *observer, const struct observed_contents *contents);
};

// Tells which function a site is in. Two sites of one module have the same key only if they are in
// the same function; any value can be a key. `path` is the module's, or NULL if that was never
// announced. It is called on one thread at a time. A supplier embeds this as its first member.
struct function_finder {
    uint64_t (*function_of)(struct function_finder *finder, const char *path,
                            const struct stream_site *site);
};
