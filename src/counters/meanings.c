// The sources are Linux's own event tables: arch/x86/events, drivers/perf/arm_pmuv3.c and
// tools/perf/pmu-events. docs/comparing.md gives the reasons for the tolerances.
#include "counters/meanings.h"

#include "base/memory.h"

#include <strings.h>

enum {
    INTEL = CPU_SKYLAKE | CPU_GOLDEN_COVE,
    ZEN = CPU_ZEN2 | CPU_ZEN3,
    ARM = CPU_NEOVERSE,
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
};

#define RETIRED 0.01
#define CACHE 0.05

// clang-format off
static const struct meaning meanings[] = {
    {ANY, "instructions", 0, "instructions", RETIRED, 0, DEFAULT | MEANING_INTERRUPTS,
     "retired instructions"},
    {ANY, "cycles", 0, NULL, 0, 0, DEFAULT, "core clock cycles"},
    {ANY, "branches", 0, NULL, 0, 0, 0, "retired branches"},
    {ANY, "branch-misses", 0, NULL, 0, 0, 0, "mispredicted branches"},

    // The kernel's generic names
    {INTEL, "L1-dcache-loads", 0, "loads", RETIRED, 0, BULK, "retired loads"},
    {ZEN, "L1-dcache-loads", 0, "loads+stores", CACHE, 0, BULK,
     "loads and stores, speculative ones too"},
    {ARM, "L1-dcache-loads", 0, "loads+stores", CACHE, 0, 0, "loads and stores"},
    {CPU_UNKNOWN, "L1-dcache-loads", 0, "loads", CACHE, 0, DEFAULT | BULK, "loads, by its name"},
    {INTEL, "L1-dcache-stores", 0, "stores", RETIRED, 0, BULK, "retired stores"},
    {CPU_UNKNOWN, "L1-dcache-stores", 0, "stores", CACHE, 0, DEFAULT | BULK, "stores, by its name"},

    {CPU_SKYLAKE, "L1-dcache-load-misses", 0, "l1d.misses", CACHE, FIRST_LEVEL, PREFETCHES,
     "all L1D fills, for reads and writes"},
    {CPU_GOLDEN_COVE, "L1-dcache-load-misses", 0, "l1d.read_misses", CACHE, FIRST_LEVEL, 0,
     "demand read misses only"},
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

    {INTEL, "dTLB-loads", 0, "loads", RETIRED, 0, BULK, "retired loads"},
    {ZEN, "dTLB-loads", 0, "dtlb.misses", CACHE, TLB, 0, "first-level TLB misses"},
    {ARM, "dTLB-loads", 0, "dtlb.accesses", CACHE, 0, 0, "first-level TLB accesses"},
    {INTEL | CPU_UNKNOWN, "dTLB-load-misses", 0, "stlb.misses", CACHE, TLB, DEFAULT | PARTIAL,
     "page walks by loads, and not by stores"},
    {ZEN, "dTLB-load-misses", 0, "stlb.misses", CACHE, TLB, DEFAULT,
     "page walks by loads and stores"},
    {ARM, "dTLB-load-misses", 0, "dtlb.misses", CACHE, TLB, 0, "first-level TLB misses"},
    {INTEL | ZEN, "iTLB-load-misses", 0, NULL, 0, 0, 0,
     "page walks by fetches, which the model does not count apart"},
    {ARM, "iTLB-load-misses", 0, "itlb.misses", CACHE, TLB, 0, "first-level TLB misses"},

    // Intel's performance cores
    {INTEL, "mem_inst_retired.all_loads", 0x81d0, "loads", RETIRED, 0, DEFAULT | BULK,
     "retired loads"},
    {INTEL, "mem_inst_retired.all_stores", 0x82d0, "stores", RETIRED, 0, DEFAULT | BULK,
     "retired stores"},
    {INTEL, "l1d.replacement", 0x0151, "l1d.misses", CACHE, FIRST_LEVEL, DEFAULT | PREFETCHES,
     "all L1D fills, for reads and writes"},
    {INTEL, "mem_load_retired.l1_miss", 0x08d1, "l1d.read_misses", CACHE, FIRST_LEVEL, SAMPLED,
     "retired loads that miss L1D, unless the line is already on its way"},
    {INTEL, "l2_rqsts.all_demand_miss", 0x2724, "l2.misses", CACHE, LOWER_LEVEL, DEFAULT,
     "demand misses in L2"},
    {INTEL, "mem_load_retired.l3_miss", 0x20d1, "l3.read_misses", CACHE, LOWER_LEVEL, DEFAULT,
     "retired loads that miss L3"},
    {CPU_SKYLAKE, "dtlb_load_misses.stlb_hit", 0x2008, "dtlb.misses", CACHE, TLB, PARTIAL,
     "loads that miss the first-level TLB and hit the second"},
    {CPU_GOLDEN_COVE, "dtlb_load_misses.stlb_hit", 0x2012, "dtlb.misses", CACHE, TLB, PARTIAL,
     "loads that miss the first-level TLB and hit the second"},
    {INTEL, "mem_inst_retired.split_loads", 0x41d0, "splits", RETIRED, 0, PARTIAL,
     "loads that are split across two lines"},
    {INTEL, "mem_inst_retired.split_stores", 0x42d0, "splits", RETIRED, 0, PARTIAL,
     "stores that are split across two lines"},
    {CPU_SKYLAKE, "mem_load_l3_hit_retired.xsnp_hitm", 0x04d2, NULL, 0, 0, 0,
     "loads that hit a modified line in another core, as in false sharing"},
    {CPU_GOLDEN_COVE, "mem_load_l3_hit_retired.xsnp_fwd", 0x04d2, NULL, 0, 0, 0,
     "loads that hit a modified line in another core, as in false sharing"},

    // AMD. perf has no name for most of these unit masks.
    {ZEN, "r0529", 0x0529, "loads", CACHE, 0, DEFAULT | BULK,
     "dispatched loads, speculative ones too"},
    {ZEN, "r0629", 0x0629, "stores", CACHE, 0, DEFAULT | BULK,
     "dispatched stores, speculative ones too"},
    {CPU_ZEN3, "rff44", 0xff44, "l1d.misses", CACHE, FIRST_LEVEL, DEFAULT | PREFETCHES,
     "all L1D fills, prefetches too"},
    {CPU_ZEN3, "rff43", 0xff43, "l1d.misses", CACHE, FIRST_LEVEL, 0, "L1D fills on demand"},
    {ZEN, "r1060", 0x1060, "l1i.misses", CACHE, CODE, 0, "instruction reads that reach L2"},
    {ZEN, "l2_cache_req_stat.ls_rd_blk_c", 0x0864, "l2.misses", CACHE, LOWER_LEVEL, DEFAULT,
     "data requests that miss L2"},
    {CPU_ZEN3, "r4843", 0x4843, "l3.misses", CACHE, LOWER_LEVEL, DEFAULT,
     "L1D fills on demand from memory"},
    {ZEN, "ls_l1_d_tlb_miss.all", 0xff45, "dtlb.misses", CACHE, TLB, DEFAULT,
     "first-level TLB misses"},
    {CPU_ZEN3, "ls_misal_loads.ma64", 0x0147, "splits", CACHE, 0, PARTIAL,
     "loads that are split across two lines"},

    // Arm
    {ARM, "ld_spec", 0x70, "loads", CACHE, 0, DEFAULT, "loads, speculative ones too"},
    {ARM, "st_spec", 0x71, "stores", CACHE, 0, DEFAULT, "stores, speculative ones too"},
    {ARM, "l1d_cache_refill", 0x03, "l1d.misses", CACHE, FIRST_LEVEL, DEFAULT | SAMPLED,
     "read and write misses"},
    {ARM, "l2d_cache_refill", 0x17, "l2.misses", CACHE, LOWER_LEVEL, DEFAULT, "L2 fills"},
    {ARM, "ll_cache_miss_rd", 0x37, "l3.read_misses", CACHE, LOWER_LEVEL, DEFAULT,
     "reads that miss the last level"},
    {ARM, "l1d_tlb_refill", 0x05, "dtlb.misses", CACHE, TLB, DEFAULT, "first-level TLB misses"},
    {ARM, "ld_align_lat", 0x4021, NULL, 0, 0, 0,
     "loads delayed by a split or their alignment (N2 and V2)"},
    {ARM, "st_align_lat", 0x4022, NULL, 0, 0, 0,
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
    for (const struct meaning *known = meanings; known < meanings + COUNT_OF(meanings); known++)
        if ((known->families & family) &&
            (code ? code == known->code : strcasecmp(name, known->name) == 0))
            return known;
    return NULL;
}
