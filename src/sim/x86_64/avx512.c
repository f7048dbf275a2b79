// The path that takes eight ways of a wide set at a time.
#include "sim/x86_64/paths.h"

#include <immintrin.h>

TARGET_BEGIN("avx512f,avx2,bmi,bmi2,popcnt,prfchw")

#include "sim/x86_64/avx2_lanes.h"

// Narrow sets stay with half a vector, which is what they are stored with.
LANES size_t find_lane(const uint64_t *values, uint32_t count, uint64_t value) {
    if (count <= 16)
        return find_by_fours(values, count, value);
    __m512i wanted = _mm512_set1_epi64((int64_t)value);
    for (uint32_t lane = 0; lane < count; lane += 8) {
        uint32_t equal = _mm512_cmpeq_epi64_mask(_mm512_loadu_si512(values + lane), wanted);
        if (equal)
            return lane + _tzcnt_u32(equal);
    }
    return count;
}

// Each age carries its lane in its low bits.
LANES size_t oldest_lane(const uint64_t *ages, uint32_t count) {
    if (count <= 16)
        return oldest_by_fours(ages, count);
    __m512i lanes = _mm512_setr_epi64(0, 1, 2, 3, 4, 5, 6, 7);
    __m512i least = _mm512_loadu_si512(ages) * CACHE_MAX_SCANNED_WAYS | lanes;
    for (uint32_t lane = 8; lane < count; lane += 8)
        least = _mm512_min_epu64(least, _mm512_loadu_si512(ages + lane) * CACHE_MAX_SCANNED_WAYS |
                                            (lanes + lane));
    return _mm512_reduce_min_epu64(least) % CACHE_MAX_SCANNED_WAYS;
}

LANES struct replaced_lane replace_oldest(struct lanes set, uint32_t count, uint64_t line,
                                          uint64_t now) {
    return count <= 16 ? replace_by_fours(set, count, line, now)
                       : replace_lane(set, oldest_lane(set.ages, count), line, now);
}

#include "sim/plain/first.h"

TARGET_END

const struct path path_avx512 = PATH_ROUTINES;
