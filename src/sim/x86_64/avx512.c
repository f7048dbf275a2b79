// The path that takes eight ways at a time.
#include "sim/x86_64/paths.h"

#include <immintrin.h>

TARGET_BEGIN("avx512f,avx2,bmi,bmi2")

static inline uint32_t find_lane(const uint64_t *values, uint32_t count, uint64_t value,
                                 uint64_t ignored_bits) {
    __m512i wanted = _mm512_set1_epi64((int64_t)value);
    __m512i kept = _mm512_set1_epi64((int64_t)~ignored_bits);
    for (uint32_t first = 0;; first += 32) {
        uint32_t equal = 0;
        for (uint32_t lane = first; lane < count && lane < first + 32; lane += 8)
            equal |=
                (uint32_t)_mm512_cmpeq_epi64_mask(_mm512_loadu_si512(values + lane) & kept, wanted)
                << (lane - first);
        if (first + 32 >= count || equal)
            return (first + _tzcnt_u32(equal)) | -(uint32_t)!equal;
    }
}

// Each age carries its lane in its low bits.
static inline uint32_t oldest_lane(const uint64_t *ages, uint32_t count) {
    __m512i lanes = _mm512_setr_epi64(0, 1, 2, 3, 4, 5, 6, 7);
    __m512i least = _mm512_loadu_si512(ages) * CACHE_MAX_SCANNED_WAYS | lanes;
    for (uint32_t lane = 8; lane < count; lane += 8)
        least = _mm512_min_epu64(least, _mm512_loadu_si512(ages + lane) * CACHE_MAX_SCANNED_WAYS |
                                            (lanes + lane));
    return (uint32_t)(_mm512_reduce_min_epu64(least) % CACHE_MAX_SCANNED_WAYS);
}

static inline void push_lanes(uint64_t *values, uint32_t count, uint32_t last, uint64_t value) {
    __m512i below = _mm512_set1_epi64((int64_t)value);
    uint32_t moving = 0;
    for (uint32_t lane = 0; lane < count; lane += 8, moving >>= 8) {
        if (lane % 32 == 0)
            moving = last < lane ? 0 : _bzhi_u32(UINT32_MAX, last - lane + 1);
        __m512i old = _mm512_load_si512(values + lane);
        _mm512_store_si512(values + lane,
                           _mm512_mask_alignr_epi64(old, (__mmask8)moving, old, below, 7));
        below = old;
    }
}

#include "sim/run/plain.h"

TARGET_END

const struct path path_avx512 = PATH_ROUTINES;
