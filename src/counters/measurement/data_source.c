#include "counters/measurement/data_source.h"

#include <linux/perf_event.h>

// Values of mem_lvl_num that older headers lack.
enum {
    LEVEL_NUMBER_L2_FILL_BUFFER = 0x05,
    LEVEL_NUMBER_CXL = 0x09,
};

const char *data_source_name(enum data_source source) {
    static const char *const names[] = {"unknown", "L1", "fill buffer", "L2", "L3", "memory"};
    return names[source];
}

bool data_source_is_load(uint64_t word) {
    return (union perf_mem_data_src){word}.mem_op & PERF_MEM_OP_LOAD;
}

static enum data_source by_number(unsigned number) {
    switch (number) {
    case PERF_MEM_LVLNUM_L1:
        return SOURCE_L1;
    case PERF_MEM_LVLNUM_LFB:
        return SOURCE_FILL_BUFFER;
    case PERF_MEM_LVLNUM_L2:
    case LEVEL_NUMBER_L2_FILL_BUFFER:
        return SOURCE_L2;
    case PERF_MEM_LVLNUM_L3:
    case PERF_MEM_LVLNUM_ANY_CACHE:
        return SOURCE_L3;
    case PERF_MEM_LVLNUM_L4:
    case PERF_MEM_LVLNUM_RAM:
    case PERF_MEM_LVLNUM_PMEM:
    case LEVEL_NUMBER_CXL:
        return SOURCE_MEMORY;
    default:
        return SOURCE_UNKNOWN;
    }
}

// Older kernels set only these flags.
static enum data_source by_flags(unsigned flags) {
    if (flags & (PERF_MEM_LVL_LOC_RAM | PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2))
        return SOURCE_MEMORY;
    if (flags & (PERF_MEM_LVL_L3 | PERF_MEM_LVL_REM_CCE1 | PERF_MEM_LVL_REM_CCE2))
        return SOURCE_L3;
    return flags & PERF_MEM_LVL_L2    ? SOURCE_L2
           : flags & PERF_MEM_LVL_LFB ? SOURCE_FILL_BUFFER
           : flags & PERF_MEM_LVL_L1  ? SOURCE_L1
                                      : SOURCE_UNKNOWN;
}

enum data_source data_source_decode(uint64_t word) {
    union perf_mem_data_src bits = {word};
    if (!data_source_is_load(word))
        return SOURCE_UNKNOWN;
    // Intel's driver gives one kind of remote memory the number of L3.
    enum data_source numbered = by_number(bits.mem_lvl_num), flagged = by_flags(bits.mem_lvl);
    enum data_source level = numbered > flagged ? numbered : flagged;
    // A miss names the level that lacked the line, and only the last one leaves no doubt.
    if (bits.mem_lvl & PERF_MEM_LVL_MISS && !(bits.mem_lvl & PERF_MEM_LVL_HIT))
        return level >= SOURCE_L3 ? SOURCE_MEMORY : SOURCE_UNKNOWN;
    // Arm names the level of another core's cache.
    bool from_peer = bits.mem_remote || bits.mem_snoopx & ~(unsigned)PERF_MEM_SNOOPX_FWD;
    return from_peer && level == SOURCE_L2 ? SOURCE_L3 : level;
}
