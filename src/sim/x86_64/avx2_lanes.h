// Searches that take four lanes at a time, for between TARGET_BEGIN and TARGET_END.
#pragma once

#define LANES static inline __attribute__((always_inline))

LANES __m256i load_four(const uint64_t *values) {
    return _mm256_loadu_si256((const __m256i *)values);
}

// A wide set is searched only when its hint has failed, so the value is seldom there.
LANES bool is_in_wide_set(const uint64_t *values, uint32_t count, __m256i wanted) {
    __m256i any = _mm256_setzero_si256();
#pragma GCC unroll 16
    for (uint32_t lane = 0; lane < count; lane += 4)
        any |= _mm256_cmpeq_epi64(load_four(values + lane), wanted);
    return !_mm256_testz_si256(any, any);
}

LANES size_t find_by_fours(const uint64_t *values, uint32_t count, uint64_t value) {
    __m256i wanted = _mm256_set1_epi64x((int64_t)value);
    if (count > 16) {
        size_t lane = is_in_wide_set(values, count, wanted) ? 0 : count;
        while (lane < count && values[lane] != value)
            lane++;
        return lane;
    }
    uint64_t equal = 0;
#pragma GCC unroll 4
    for (uint32_t lane = 0; lane < count; lane += 4)
        equal |= (uint32_t)_mm256_movemask_pd(
                     (__m256d)_mm256_cmpeq_epi64(load_four(values + lane), wanted))
                 << lane;
    return _tzcnt_u64(equal);
}

// AVX2 has no minimum of 64-bit integers, but positive doubles are ordered as their bits are. Bit
// 61 makes each a normal number, since the others are slow.
LANES __m256d ranked(const uint64_t *ages, uint32_t lane) {
    __m256i lanes = _mm256_setr_epi64x(0, 1, 2, 3) + (lane + ((int64_t)1 << 61));
    return (__m256d)(load_four(ages + lane) * CACHE_MAX_SCANNED_WAYS + lanes);
}

// In every lane.
LANES __m256i least_rank(const uint64_t *ages, uint32_t count) {
    __m256d least = ranked(ages, 0);
    if (count > 4)
        least = _mm256_min_pd(least, ranked(ages, 4));
#pragma GCC unroll 7
    for (uint32_t lane = 8; lane < count; lane += 8)
        least = _mm256_min_pd(least, _mm256_min_pd(ranked(ages, lane), ranked(ages, lane + 4)));
    least = _mm256_min_pd(least, _mm256_permute2f128_pd(least, least, 1));
    return (__m256i)_mm256_min_pd(least, _mm256_permute_pd(least, 5));
}

LANES size_t lane_of_rank(__m256i rank) {
    return (uint32_t)_mm256_cvtsi256_si32(rank) % CACHE_MAX_SCANNED_WAYS;
}

LANES size_t oldest_by_fours(const uint64_t *ages, uint32_t count) {
    return lane_of_rank(least_rank(ages, count));
}

LANES void store_where(uint64_t *values, __m256i chosen, uint64_t value) {
    __m256i mixed =
        _mm256_blendv_epi8(load_four(values), _mm256_set1_epi64x((int64_t)value), chosen);
    _mm256_storeu_si256((__m256i *)values, mixed);
}

// It stores whole vectors. The host cannot forward a lone lane to the next load of the set, and
// a run of misses in one set would wait for each store to retire.
LANES struct replaced_lane replace_by_fours(struct lanes set, uint32_t count, uint64_t line,
                                            uint64_t now) {
    __m256i least = least_rank(set.ages, count);
    if (count > 16)
        return replace_lane(set, lane_of_rank(least), line, now);
    struct replaced_lane old = {lane_of_rank(least), set.tags[lane_of_rank(least)]};
#pragma GCC unroll 4
    for (uint32_t lane = 0; lane < count; lane += 4) {
        __m256i chosen = _mm256_cmpeq_epi64((__m256i)ranked(set.ages, lane), least);
        store_where(set.tags + lane, chosen, line);
        store_where(set.ages + lane, chosen, now);
    }
    return old;
}
