#pragma once

#include "sim/run/path.h"

#include <emmintrin.h>

static inline uint32_t equal_bytes(const uint8_t *bytes, uint8_t value) {
    __m128i lanes = _mm_loadu_si128((const __m128i *)bytes);
    return (uint32_t)_mm_movemask_epi8(_mm_cmpeq_epi8(lanes, _mm_set1_epi8((char)value)));
}

extern const struct path path_avx2, path_avx512;

// All functions between these two may use the named extensions.
#define PRAGMA(...) _Pragma(#__VA_ARGS__)
#ifdef __clang__
#define TARGET_BEGIN(names)                                                                        \
    PRAGMA(clang attribute push(__attribute__((target(names))), apply_to = function))
#define TARGET_END PRAGMA(clang attribute pop)
#else
#define TARGET_BEGIN(names) PRAGMA(GCC push_options) PRAGMA(GCC target(names))
#define TARGET_END PRAGMA(GCC pop_options)
#endif
