// The path that takes four ways at a time.
#include "sim/x86_64/paths.h"

#include <immintrin.h>

TARGET_BEGIN("avx2,bmi,bmi2")

static inline __m256i load(const uint64_t *values) {
    return _mm256_loadu_si256((const __m256i *)values);
}

static inline uint32_t find_lane(const uint64_t *values, uint32_t count, uint64_t value,
                                 uint64_t ignored_bits) {
    __m256i wanted = _mm256_set1_epi64x((int64_t)value);
    __m256i kept = _mm256_set1_epi64x((int64_t)~ignored_bits);
    for (uint32_t first = 0;; first += 32) {
        uint32_t equal = 0;
        uint32_t past = count < first + 32 ? count : first + 32;
#pragma GCC unroll 4
        for (uint32_t lane = first; lane < past; lane += 4)
            equal |= (uint32_t)_mm256_movemask_pd(
                         (__m256d)_mm256_cmpeq_epi64(load(values + lane) & kept, wanted))
                     << (lane - first);
        if (first + 32 >= count || equal)
            return (first + _tzcnt_u32(equal)) | -(uint32_t)!equal;
    }
}

// AVX2 has no minimum of 64-bit integers, but positive doubles are ordered as their bits are. Bit
// 61 makes each a normal number, since the others are slow.
static inline __m256d ranked(const uint64_t *ages, uint32_t lane) {
    __m256i lanes = _mm256_setr_epi64x(0, 1, 2, 3) + (lane + ((int64_t)1 << 61));
    return (__m256d)(load(ages + lane) * CACHE_MAX_SCANNED_WAYS + lanes);
}

static inline uint32_t oldest_lane(const uint64_t *ages, uint32_t count) {
    __m256d least = _mm256_min_pd(ranked(ages, 0), ranked(ages, 4));
    for (uint32_t lane = 8; lane < count; lane += 8)
        least = _mm256_min_pd(least, _mm256_min_pd(ranked(ages, lane), ranked(ages, lane + 4)));
    __m128d half = _mm_min_pd(_mm256_castpd256_pd128(least), _mm256_extractf128_pd(least, 1));
    half = _mm_min_sd(half, _mm_unpackhi_pd(half, half));
    return (uint32_t)_mm_cvtsi128_si32((__m128i)half) % CACHE_MAX_SCANNED_WAYS;
}

static inline void push_lanes(uint64_t *values, uint32_t count, uint32_t last, uint64_t value) {
    __m256i carried = _mm256_set1_epi64x((int64_t)value), limit = _mm256_set1_epi64x(last);
#pragma GCC unroll 4
    for (uint32_t lane = 0; lane < count; lane += 4) {
        __m256i old = load(values + lane), rotated = _mm256_permute4x64_epi64(old, 0x93);
        __m256i staying = _mm256_cmpgt_epi64(_mm256_setr_epi64x(0, 1, 2, 3) + lane, limit);
        _mm256_store_si256(
            (__m256i *)(values + lane),
            _mm256_blendv_epi8(_mm256_blend_epi32(rotated, carried, 3), old, staying));
        carried = rotated;
    }
}

#include "sim/run/plain.h"

TARGET_END

const struct path path_avx2 = PATH_ROUTINES;
