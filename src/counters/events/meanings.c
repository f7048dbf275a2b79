// The sources are Linux's own event tables: arch/x86/events, drivers/perf/arm_pmuv3.c and
// tools/perf/pmu-events. docs/comparing.md gives the reasons for the tolerances.
#include "counters/events/meanings.h"

#include "base/memory.h"

#include <string.h>

enum {
    // Intel's performance cores. Golden Cove renumbered the TLB events.
    BEFORE_GOLDEN_COVE = CPU_HASWELL | CPU_SKYLAKE | CPU_TIGER_LAKE,
    SINCE_GOLDEN_COVE = CPU_GOLDEN_COVE | CPU_LION_COVE,
    SKYLAKE_TO_GOLDEN_COVE = CPU_SKYLAKE | CPU_TIGER_LAKE | CPU_GOLDEN_COVE,
    SINCE_SKYLAKE = SKYLAKE_TO_GOLDEN_COVE | CPU_LION_COVE,
    INTEL = CPU_HASWELL | SINCE_SKYLAKE | CPU_GRACEMONT,
    ZEN = CPU_ZEN2 | CPU_ZEN3,
    ARM = CPU_NEOVERSE | CPU_ARM,
    ANY = CPU_ANY,

    FIRST_LEVEL = 1 << EFFECT_PREFETCH | 1 << EFFECT_REPLACEMENT | 1 << EFFECT_ZERO_PAGE,
    LOWER_LEVEL = FIRST_LEVEL | 1 << EFFECT_PLACEMENT,
    CODE = 1 << EFFECT_REPLACEMENT,
    TLB = 1 << EFFECT_REPLACEMENT | 1 << EFFECT_HUGE_PAGES,

    DEFAULT = MEANING_DEFAULT,
    SAMPLED = MEANING_SAMPLED,
    PARTIAL = MEANING_PARTIAL,
    PREFETCHES = MEANING_PREFETCHES,
    BULK = MEANING_BULK,
    INTEL_ACCESSES = MEANING_BULK | MEANING_BY_INSTRUCTION,
    COALESCED = MEANING_COALESCED,
};

#define RETIRED 0.01
#define CACHE 0.05

// Lion Cove's 48K cache, which the model takes for l1d, is its L0. Its L1 is a further 192K.
#define PAST_LION_COVES_L1 "a 192K level between the model's l1d and l2"

// clang-format off
static const struct meaning meanings[] = {
    {ANY, "instructions", 0, "instructions", RETIRED, 0, DEFAULT | MEANING_INTERRUPTS,
     "retired instructions"},
    {ANY, "cycles", 0, NULL, 0, 0, DEFAULT, "core clock cycles"},
    {ANY, "branches", 0, NULL, 0, 0, 0, "retired branches"},
    {ANY, "branch-misses", 0, NULL, 0, 0, 0, "mispredicted branches"},

    // The kernel's generic names
    {INTEL, "L1-dcache-loads", 0, "loads", RETIRED, 0, INTEL_ACCESSES,
     "retired instructions that load"},
    {ZEN, "L1-dcache-loads", 0, "loads+stores", CACHE, 0, BULK,
     "loads and stores, speculative ones too"},
    {CPU_NEOVERSE, "L1-dcache-loads", 0, "loads+stores", CACHE, 0, 0, "loads and stores"},
    {CPU_ARM, "L1-dcache-loads", 0, "loads+stores", CACHE, 0, DEFAULT, "loads and stores"},
    {CPU_UNKNOWN, "L1-dcache-loads", 0, "loads", CACHE, 0, DEFAULT | BULK, "loads, by its name"},
    {INTEL, "L1-dcache-stores", 0, "stores", RETIRED, 0, INTEL_ACCESSES,
     "retired instructions that store"},
    {CPU_UNKNOWN, "L1-dcache-stores", 0, "stores", CACHE, 0, DEFAULT | BULK, "stores, by its name"},

    {BEFORE_GOLDEN_COVE, "L1-dcache-load-misses", 0, "l1d.misses", CACHE, FIRST_LEVEL, PREFETCHES,
     "all L1D fills, for reads and writes"},
    {CPU_GOLDEN_COVE, "L1-dcache-load-misses", 0, "l1d.read_misses", CACHE, FIRST_LEVEL, 0,
     "demand read misses only"},
    {CPU_LION_COVE, "L1-dcache-load-misses", 0, NULL, 0, 0, 0,
     "demand reads that miss " PAST_LION_COVES_L1},
    {ZEN, "L1-dcache-load-misses", 0, "l1d.misses", CACHE, FIRST_LEVEL,
     DEFAULT | SAMPLED | PREFETCHES, "read and write misses, and prefetches"},
    {ARM, "L1-dcache-load-misses", 0, "l1d.misses", CACHE, FIRST_LEVEL, 0,
     "read and write misses"},
    {CPU_UNKNOWN, "L1-dcache-load-misses", 0, "l1d.misses", CACHE, FIRST_LEVEL, DEFAULT | SAMPLED,
     "read and write misses on most CPUs"},
    {INTEL | ARM | CPU_UNKNOWN, "L1-icache-load-misses", 0, "l1i.misses", CACHE, CODE, 0,
     "L1I misses, speculative ones too"},
    {ZEN, "L1-icache-load-misses", 0, NULL, 0, 0, 0, "a number that AMD calls wrong; use r1060"},

    {INTEL | ARM | CPU_UNKNOWN, "LLC-loads", 0, "l2.read_misses", CACHE, LOWER_LEVEL, 0,
     "demand data reads that miss L2"},
    {INTEL | ARM, "LLC-load-misses", 0, "l3.read_misses", CACHE, LOWER_LEVEL, 0,
     "demand data reads that miss L3"},
    {CPU_UNKNOWN, "LLC-load-misses", 0, "l3.read_misses", CACHE, LOWER_LEVEL, DEFAULT,
     "reads that miss the last level, by its name"},

    {INTEL, "cache-references", 0, "l2.misses", CACHE, LOWER_LEVEL, PREFETCHES,
     "requests to L3, with prefetches"},
    {ZEN, "cache-references", 0, "l2.accesses", CACHE, LOWER_LEVEL, PREFETCHES,
     "requests to L2, with prefetches"},
    {ARM, "cache-references", 0, "loads+stores", CACHE, 0, 0, "L1D accesses"},
    {INTEL, "cache-misses", 0, "l3.misses", CACHE, LOWER_LEVEL, PREFETCHES,
     "L3 misses, with prefetches"},
    {ZEN, "cache-misses", 0, "l2.misses", CACHE, LOWER_LEVEL, 0,
     "L2 misses, but not the lines that L2's prefetcher fetched first"},
    {ARM, "cache-misses", 0, "l1d.misses", CACHE, FIRST_LEVEL, 0, "L1D misses"},

    {INTEL, "dTLB-loads", 0, "loads", RETIRED, 0, INTEL_ACCESSES, "retired instructions that load"},
    {ZEN, "dTLB-loads", 0, "dtlb.misses", CACHE, TLB, COALESCED, "first-level TLB misses"},
    {ARM, "dTLB-loads", 0, "dtlb.accesses", CACHE, 0, 0, "first-level TLB accesses"},
    {INTEL | CPU_UNKNOWN, "dTLB-load-misses", 0, "stlb.misses", CACHE, TLB, DEFAULT | PARTIAL,
     "page walks by loads, and not by stores"},
    {ZEN, "dTLB-load-misses", 0, "stlb.misses", CACHE, TLB, DEFAULT | COALESCED,
     "page walks by loads and stores"},
    {ARM, "dTLB-load-misses", 0, "dtlb.misses", CACHE, TLB, 0, "first-level TLB misses"},
    {INTEL | ZEN, "iTLB-load-misses", 0, NULL, 0, 0, 0,
     "page walks by fetches, which the model does not count apart"},
    {ARM, "iTLB-load-misses", 0, "itlb.misses", CACHE, TLB, 0, "first-level TLB misses"},

    // Intel: accesses
    {SINCE_SKYLAKE, "mem_inst_retired.all_loads", 0x81d0, "loads", RETIRED, 0,
     DEFAULT | INTEL_ACCESSES, "retired instructions that load"},
    {SINCE_SKYLAKE, "mem_inst_retired.all_stores", 0x82d0, "stores", RETIRED, 0,
     DEFAULT | INTEL_ACCESSES, "retired instructions that store"},
    {CPU_HASWELL | CPU_GRACEMONT, "mem_uops_retired.all_loads", 0x81d0, "loads", RETIRED, 0,
     DEFAULT | INTEL_ACCESSES, "retired micro-ops that load"},
    {CPU_HASWELL | CPU_GRACEMONT, "mem_uops_retired.all_stores", 0x82d0, "stores", RETIRED, 0,
     DEFAULT | INTEL_ACCESSES, "retired micro-ops that store"},

    // Intel: caches
    {CPU_HASWELL | SKYLAKE_TO_GOLDEN_COVE, "l1d.replacement", 0x0151, "l1d.misses", CACHE,
     FIRST_LEVEL, DEFAULT | PREFETCHES, "all L1D fills, for reads and writes"},
    {CPU_LION_COVE, "l1d.l0_replacement", 0x0151, "l1d.misses", CACHE, FIRST_LEVEL,
     DEFAULT | SAMPLED | PREFETCHES, "all fills of the 48K first level, which Intel calls L0"},
    {CPU_LION_COVE, "l1d.replacement", 0x0551, NULL, 0, 0, 0,
     "fills of the first level and of " PAST_LION_COVES_L1},
    {SKYLAKE_TO_GOLDEN_COVE, "mem_load_retired.l1_miss", 0x08d1, "l1d.read_misses", CACHE,
     FIRST_LEVEL, SAMPLED, "retired loads that miss L1D, unless the line is already on its way"},
    {CPU_HASWELL, "mem_load_uops_retired.l1_miss", 0x08d1, "l1d.read_misses", CACHE, FIRST_LEVEL,
     SAMPLED, "retired micro-ops that miss L1D, unless the line is already on its way"},
    {CPU_LION_COVE, "mem_load_retired.l1_miss", 0x08d1, NULL, 0, 0, 0,
     "retired loads that miss " PAST_LION_COVES_L1},
    {CPU_HASWELL | SKYLAKE_TO_GOLDEN_COVE, "mem_load_retired.l1_hit", 0x01d1,
     "loads-l1d.read_misses", CACHE, FIRST_LEVEL, INTEL_ACCESSES | MEANING_FILL_BUFFER,
     "retired loads that hit L1D"},
    {CPU_HASWELL | SKYLAKE_TO_GOLDEN_COVE, "mem_load_retired.l2_hit", 0x02d1,
     "l2.reads-l2.read_misses", CACHE, LOWER_LEVEL, 0, "retired loads that hit L2"},
    {CPU_LION_COVE, "mem_load_retired.l2_hit", 0x02d1, NULL, 0, 0, 0,
     "retired loads that hit L2 after missing " PAST_LION_COVES_L1},
    {CPU_HASWELL | SINCE_SKYLAKE, "mem_load_retired.l2_miss", 0x10d1, "l2.read_misses", CACHE,
     LOWER_LEVEL, 0, "retired loads that miss L2"},
    {CPU_HASWELL | CPU_SKYLAKE | CPU_GOLDEN_COVE, "l2_rqsts.all_demand_miss", 0x2724, "l2.misses",
     CACHE, LOWER_LEVEL, DEFAULT, "demand misses in L2"},
    {CPU_HASWELL | CPU_SKYLAKE | CPU_GOLDEN_COVE, "l2_rqsts.miss", 0x3f24, "l2.misses", CACHE,
     LOWER_LEVEL, PREFETCHES, "L2 misses, with prefetches"},
    {CPU_TIGER_LAKE | CPU_LION_COVE, "l2_rqsts.miss", 0x3f24, "l2.misses", CACHE, LOWER_LEVEL,
     DEFAULT | PREFETCHES, "L2 misses, with prefetches"},
    {CPU_HASWELL | SINCE_SKYLAKE, "mem_load_retired.l3_hit", 0x04d1, "l3.reads-l3.read_misses",
     CACHE, LOWER_LEVEL, 0, "retired loads that hit L3"},
    {SINCE_SKYLAKE, "mem_load_retired.l3_miss", 0x20d1, "l3.read_misses", CACHE, LOWER_LEVEL,
     DEFAULT, "retired loads that miss L3"},
    {CPU_HASWELL, "mem_load_uops_retired.l3_miss", 0x20d1, "l3.read_misses", CACHE, LOWER_LEVEL,
     DEFAULT, "retired micro-ops that miss L3"},
    {CPU_HASWELL | SINCE_SKYLAKE, "longest_lat_cache.reference", 0x4f2e, "l2.misses", CACHE,
     LOWER_LEVEL, PREFETCHES, "requests to L3, with prefetches"},
    {CPU_HASWELL | SINCE_SKYLAKE, "longest_lat_cache.miss", 0x412e, "l3.misses", CACHE,
     LOWER_LEVEL, PREFETCHES, "L3 misses, with prefetches"},
    {CPU_GRACEMONT, "longest_lat_cache.reference", 0x4f2e, "l2.misses", CACHE, LOWER_LEVEL,
     DEFAULT | PREFETCHES, "requests to L3, with L1's prefetches"},
    {CPU_GRACEMONT, "longest_lat_cache.miss", 0x412e, "l3.misses", CACHE, LOWER_LEVEL,
     DEFAULT | PREFETCHES, "L3 misses, with L1's prefetches"},

    // Intel: TLBs, splits and sharing
    {CPU_HASWELL, "dtlb_load_misses.stlb_hit", 0x6008, "dtlb.misses", CACHE, TLB, PARTIAL,
     "loads that miss the first-level TLB and hit the second"},
    {CPU_SKYLAKE | CPU_TIGER_LAKE, "dtlb_load_misses.stlb_hit", 0x2008, "dtlb.misses", CACHE, TLB,
     PARTIAL, "loads that miss the first-level TLB and hit the second"},
    {CPU_GOLDEN_COVE, "dtlb_load_misses.stlb_hit", 0x2012, "dtlb.misses", CACHE, TLB, PARTIAL,
     "loads that miss the first-level TLB and hit the second"},
    {BEFORE_GOLDEN_COVE | CPU_GRACEMONT, "dtlb_load_misses.walk_completed", 0x0e08, "stlb.misses",
     CACHE, TLB, PARTIAL, "page walks by loads, and not by stores"},
    {SINCE_GOLDEN_COVE, "dtlb_load_misses.walk_completed", 0x0e12, "stlb.misses", CACHE, TLB,
     PARTIAL, "page walks by loads, and not by stores"},
    {BEFORE_GOLDEN_COVE | CPU_GRACEMONT, "dtlb_store_misses.walk_completed", 0x0e49, "stlb.misses",
     CACHE, TLB, PARTIAL, "page walks by stores, and not by loads"},
    {SINCE_GOLDEN_COVE, "dtlb_store_misses.walk_completed", 0x0e13, "stlb.misses", CACHE, TLB,
     PARTIAL, "page walks by stores, and not by loads"},
    {CPU_HASWELL | SINCE_SKYLAKE, "mem_inst_retired.split_loads", 0x41d0, "splits", RETIRED, 0,
     PARTIAL, "loads that are split across two lines"},
    {CPU_HASWELL | SINCE_SKYLAKE, "mem_inst_retired.split_stores", 0x42d0, "splits", RETIRED, 0,
     PARTIAL, "stores that are split across two lines"},
    {CPU_SKYLAKE | CPU_LION_COVE, "mem_load_l3_hit_retired.xsnp_hitm", 0x04d2, NULL, 0, 0, 0,
     "loads that hit a modified line in another core, as in false sharing"},
    {CPU_TIGER_LAKE | CPU_GOLDEN_COVE, "mem_load_l3_hit_retired.xsnp_fwd", 0x04d2, NULL, 0, 0, 0,
     "loads that hit a modified line in another core, as in false sharing"},

    // AMD. A raw code stands where perf has no name for the unit mask, or none on every Zen.
    {ZEN, "r0529", 0x0529, "loads", CACHE, 0, DEFAULT | BULK,
     "dispatched loads, speculative ones too"},
    {ZEN, "r0629", 0x0629, "stores", CACHE, 0, DEFAULT | BULK,
     "dispatched stores, speculative ones too"},
    {ZEN, "ls_dispatch.ld_dispatch", 0x0129, "loads", CACHE, 0, PARTIAL | BULK,
     "dispatched loads, but not those of a read-modify-write"},
    {ZEN, "ls_dispatch.store_dispatch", 0x0229, "stores", CACHE, 0, PARTIAL | BULK,
     "dispatched stores, but not those of a read-modify-write"},
    {ZEN, "ls_dispatch.ld_st_dispatch", 0x0429, NULL, 0, 0, 0,
     "dispatched read-modify-writes, which the model does not count apart"},
    {ZEN, "ls_dispatch.all", 0x0729, "loads+stores", CACHE, 0, PARTIAL | BULK,
     "dispatched loads and stores, and a read-modify-write once"},
    {ZEN, "ls_dc_accesses", 0x0040, "loads+stores", CACHE, 0, BULK,
     "loads and stores, speculative ones too"},
    {CPU_ZEN3, "rff44", 0xff44, "l1d.misses", CACHE, FIRST_LEVEL, DEFAULT | PREFETCHES,
     "all L1D fills, prefetches too"},
    {CPU_ZEN3, "rff43", 0xff43, "l1d.misses", CACHE, FIRST_LEVEL, 0, "L1D fills on demand"},
    {ZEN, "r1060", 0x1060, "l1i.misses", CACHE, CODE, 0, "instruction reads that reach L2"},
    {ZEN, "l2_cache_req_stat.ls_rd_blk_c", 0x0864, "l2.misses", CACHE, LOWER_LEVEL, DEFAULT,
     "data requests that miss L2"},
    {ZEN, "r4843", 0x4843, "l3.misses", CACHE, LOWER_LEVEL, DEFAULT,
     "L1D fills on demand from memory"},
    {ZEN, "ls_l1_d_tlb_miss.all", 0xff45, "dtlb.misses", CACHE, TLB, DEFAULT | COALESCED,
     "first-level TLB misses"},
    {ZEN, "l2_dtlb_misses", 0xf045, "stlb.misses", CACHE, TLB, COALESCED,
     "page walks by loads and stores"},
    {CPU_ZEN3, "ls_misal_loads.ma64", 0x0147, "splits", CACHE, 0, PARTIAL,
     "loads that are split across two lines"},

    // Arm
    {CPU_NEOVERSE, "ld_spec", 0x70, "loads", CACHE, 0, DEFAULT, "loads, speculative ones too"},
    {CPU_NEOVERSE, "st_spec", 0x71, "stores", CACHE, 0, DEFAULT, "stores, speculative ones too"},
    {ARM, "l1d_cache", 0x04, "loads+stores", CACHE, 0, 0, "L1D accesses"},
    {ARM, "l1d_cache_refill", 0x03, "l1d.misses", CACHE, FIRST_LEVEL, DEFAULT | SAMPLED,
     "read and write misses"},
    {ARM, "l2d_cache_refill", 0x17, "l2.misses", CACHE, LOWER_LEVEL, DEFAULT, "L2 fills"},
    {CPU_NEOVERSE, "ll_cache_miss_rd", 0x37, "l3.read_misses", CACHE, LOWER_LEVEL, DEFAULT,
     "reads that miss the last level"},
    {ARM, "l1d_tlb_refill", 0x05, "dtlb.misses", CACHE, TLB, DEFAULT, "first-level TLB misses"},
    {CPU_NEOVERSE, "ld_align_lat", 0x4021, NULL, 0, 0, 0,
     "loads delayed by a split or their alignment (N2 and V2)"},
    {CPU_NEOVERSE, "st_align_lat", 0x4022, NULL, 0, 0, 0,
     "stores delayed by a split or their alignment (N2 and V2)"},

    // The kernel's own
    {ANY, "task-clock", 0, NULL, 0, 0, DEFAULT, "time on a CPU"},
    {ANY, "cpu-clock", 0, NULL, 0, 0, 0, "time on a CPU; sampled, it is the timer"},
    {ANY, "page-faults", 0, NULL, 0, 0, DEFAULT,
     "faults of every kind; 'run' matches them with first touches by address"},
    {ANY, "minor-faults", 0, NULL, 0, 0, 0, "faults that needed no disk"},
    {ANY, "major-faults", 0, NULL, 0, 0, 0, "faults that waited for a disk"},
    {ANY, "context-switches", 0, NULL, 0, 0, 0, "times that the program lost its CPU"},
    {ANY, "cpu-migrations", 0, NULL, 0, 0, 0, "moves to another CPU"},
};
// clang-format on

const struct meaning meaning_of_branches = {
    ANY, "branches", 0, "branches", RETIRED, 0, MEANING_INTERRUPTS, "retired branches"};

// Further names that perf has for a code above.
static const struct {
    unsigned families;
    const char *name;
    uint64_t code;
} synonyms[] = {
    {CPU_HASWELL, "mem_load_uops_retired.l1_hit", 0x01d1},
    {CPU_HASWELL, "mem_load_uops_retired.l2_hit", 0x02d1},
    {CPU_HASWELL, "mem_load_uops_retired.l2_miss", 0x10d1},
    {CPU_HASWELL, "mem_load_uops_retired.l3_hit", 0x04d1},
    {CPU_HASWELL, "mem_uops_retired.split_loads", 0x41d0},
    {CPU_HASWELL, "mem_uops_retired.split_stores", 0x42d0},
    {SINCE_GOLDEN_COVE, "l2_request.miss", 0x3f24},
    {ZEN, "all_data_cache_accesses", 0x0729},
    {CPU_ZEN3, "ls_any_fills_from_sys.all", 0xff44},
    {CPU_ZEN3, "l1_data_cache_fills_all", 0xff44},
    {CPU_ZEN3, "ls_dmnd_fills_from_sys.all", 0xff43},
    {ZEN, "l2_request_g1.cacheable_ic_read", 0x1060},
    {ZEN, "l1_dtlb_misses", 0xff45},
    {ZEN, "ls_l1_d_tlb_miss.all_l2_miss", 0xf045},
};

const struct meaning *meaning_list(size_t *count) {
    *count = COUNT_OF(meanings);
    return meanings;
}

static uint64_t raw_code(const char *name) {
    if (name[0] != 'r' && name[0] != 'R')
        return 0;
    char *end;
    uint64_t code = strtoull(name + 1, &end, 16);
    return *end ? 0 : code;
}

const struct meaning *meaning_find(const char *name, enum cpu_family family) {
    uint64_t code = raw_code(name);
    for (size_t i = 0; i < COUNT_OF(synonyms); i++)
        if (synonyms[i].families & family && strcasecmp(name, synonyms[i].name) == 0)
            code = synonyms[i].code;
    for (const struct meaning *known = meanings; known < meanings + COUNT_OF(meanings); known++)
        if ((known->families & family) &&
            (code ? code == known->code : strcasecmp(name, known->name) == 0))
            return known;
    return NULL;
}

bool meaning_counts_hits(const struct meaning *meaning) {
    return meaning->metric && strchr(meaning->metric, '-');
}
