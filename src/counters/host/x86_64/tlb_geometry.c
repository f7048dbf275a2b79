#include "counters/host/tlb_geometry.h"

#include "base/memory.h"

#include <cpuid.h>

struct registers {
    uint32_t eax, ebx, ecx, edx;
};

static struct registers cpuid(uint32_t leaf, uint32_t subleaf) {
    struct registers r = {0};
    __get_cpuid_count(leaf, subleaf, &r.eax, &r.ebx, &r.ecx, &r.edx);
    return r;
}

// Leaf 2, on Intel before Ice Lake, is a list of one-byte descriptors.
static void read_descriptors(struct tlb_geometry *tlbs) {
    static const struct {
        uint8_t descriptor;
        enum tlb_level level;
        uint32_t entries, ways;
    } known[] = {
        {0x01, LEVEL_ITLB, 32, 4},   {0xb0, LEVEL_ITLB, 128, 4}, {0xb2, LEVEL_ITLB, 64, 4},
        {0xb5, LEVEL_ITLB, 64, 8},   {0xb6, LEVEL_ITLB, 128, 8}, {0x03, LEVEL_DTLB, 64, 4},
        {0xb3, LEVEL_DTLB, 128, 4},  {0xca, LEVEL_STLB, 512, 4}, {0xc1, LEVEL_STLB, 1024, 8},
        {0xc3, LEVEL_STLB, 1536, 6},
    };
    struct registers r = cpuid(2, 0);
    const uint32_t words[] = {r.eax & ~0xffU, r.ebx, r.ecx, r.edx};
    for (size_t byte = 0; byte < sizeof words; byte++) {
        uint32_t word = words[byte / 4];
        for (size_t i = 0; !(word >> 31) && i < COUNT_OF(known); i++)
            if (known[i].descriptor == (word >> byte % 4 * 8 & 0xff))
                tlbs[known[i].level] =
                    (struct tlb_geometry){known[i].entries, known[i].ways, false};
    }
}

// Leaf 0x18, on later Intel, has a subleaf for each structure.
static void read_structures(struct tlb_geometry *tlbs) {
    enum {
        DATA = 1,
        INSTRUCTION = 2,
        UNIFIED = 3,
        LOADS = 4,
        HOLDS_4K = 1,
        MOST_SUBLEAVES = 64
    };
    uint32_t last = cpuid(0x18, 0).eax;
    struct tlb_geometry second = {0};
    for (uint32_t subleaf = 0; subleaf <= last && subleaf < MOST_SUBLEAVES; subleaf++) {
        struct registers r = cpuid(0x18, subleaf);
        uint32_t type = r.edx & 31, level = r.edx >> 5 & 7, ways = r.ebx >> 16;
        struct tlb_geometry found = {ways * r.ecx, ways, false};
        if (!(r.ebx & HOLDS_4K))
            continue;
        if (level == 1 && type == INSTRUCTION)
            tlbs[LEVEL_ITLB] = found;
        else if (level == 1 && (type == DATA || type == LOADS))
            tlbs[LEVEL_DTLB] = found;
        else if (level == 2 && type == UNIFIED) // it is listed in halves, by their large pages
            second = (struct tlb_geometry){second.entries + found.entries, ways, false};
    }
    if (second.entries)
        tlbs[LEVEL_STLB] = second;
}

static struct tlb_geometry amd_first_level(uint32_t field) {
    uint32_t ways = field >> 8 & 0xff;
    return (struct tlb_geometry){field & 0xff, ways == 0xff ? WAYS_FULL : ways, false};
}

// The field gives only the least number of ways. Of those from there up, this takes the first that
// leaves a power of two of sets.
static struct tlb_geometry amd_second_level(uint32_t field, uint32_t unit) {
    static const uint32_t least[16] = {1, 1, 2, 3, 4, 6, 8, 8, 16, 16, 32, 48, 64, 96, 128, 0};
    uint32_t entries = (field & 0xfff) * unit, ways = least[field >> 12 & 15];
    while (ways && ways < entries && (entries % ways || !number_is_power_of_two(entries / ways)))
        ways++;
    return (struct tlb_geometry){entries, ways, true};
}

static void read_amd(struct tlb_geometry *tlbs) {
    uint32_t first = cpuid(0x80000005, 0).ebx;
    if (!first)
        return;
    bool in_units_of_32 = cpuid(0x80000021, 0).eax >> 14 & 1;
    tlbs[LEVEL_ITLB] = amd_first_level(first);
    tlbs[LEVEL_DTLB] = amd_first_level(first >> 16);
    tlbs[LEVEL_STLB] = amd_second_level(cpuid(0x80000006, 0).ebx >> 16, in_units_of_32 ? 32 : 1);
}

void tlb_geometry_read(struct tlb_geometry tlbs[TLB_LEVELS]) {
    if (cpuid(0, 0).ebx != signature_INTEL_ebx) {
        read_amd(tlbs);
        return;
    }
    read_descriptors(tlbs);
    read_structures(tlbs);
}
