#include "counters/calibration/loops.h"

#include "counters/calibration/timings.h"

// The compiler must have the value in a register here, and knows nothing of it afterwards.
#define OPAQUE(value) __asm__ volatile("" : "+r"(value))
#define TWICE(...)                                                                                 \
    __VA_ARGS__;                                                                                   \
    __VA_ARGS__
#define TIMES_16(...) TWICE(TWICE(TWICE(TWICE(__VA_ARGS__))))
#define TIMES_32(...) TWICE(TIMES_16(__VA_ARGS__))

// Some CPUs add constants while they rename registers, in no time. None does that with two sums.
uint64_t loop_add(size_t count) {
    uint64_t a = 0, b = 1;
    for (size_t i = 0; i < count; i += LOOP_UNROLLED) {
        TIMES_16(a += b; OPAQUE(a); b += a; OPAQUE(b));
    }
    return b;
}

uint64_t loop_forward(size_t count) {
    volatile uint32_t slot = 0;
    uint32_t step = 1, value;
    OPAQUE(step);
    for (size_t i = 0; i < count; i += LOOP_UNROLLED) {
        TIMES_32(value = slot; OPAQUE(value); slot = value + step);
    }
    return slot;
}

uint64_t loop_float(size_t count) {
    static const volatile double half = 0.5, one = 1;
    double value = 0, factor = half, term = one;
    for (size_t i = 0; i < count; i += LOOP_UNROLLED) {
        TIMES_16(value = value * factor + term);
    }
    return (uint64_t)value;
}

// The time depends on the operands. These are as when a hash is reduced to a table's size.
uint64_t loop_divide(size_t count) {
    uint64_t value = 0, large = UINT64_C(1) << 62, divisor = 1000003;
    OPAQUE(divisor);
    for (size_t i = 0; i < count; i += LOOP_UNROLLED) {
        TIMES_32(value = (value + large) / divisor);
    }
    return value;
}

void *loop_chase(void *link, size_t count) {
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++)
        link = *(void *volatile *)link;
    return link;
}

uint64_t loop_branch(const uint32_t *directions, size_t count) {
    uint64_t ones = 0;
    uint32_t next = *directions;
    for (size_t i = 1; i <= count / LOOP_UNROLLED; i++) {
        uint32_t bits = next;
        next = directions[i < count / LOOP_UNROLLED ? i : 0];
        OPAQUE(next);
#pragma GCC unroll 32
        for (unsigned bit = 0; bit < LOOP_UNROLLED; bit++) {
            if (__builtin_expect(bits >> bit & 1, 1)) {
                ones++;
                OPAQUE(ones);
            }
        }
    }
    return ones;
}

void loop_chase_many(void **links, size_t chains, size_t steps) {
    for (size_t step = 0; step < steps; step++)
#pragma GCC unroll 4
        for (size_t chain = 0; chain < chains; chain++)
            links[chain] = *(void *volatile *)links[chain];
}

void loop_chase_apart(void *links[2], void (*filler)(void), size_t steps) {
    void *one = links[0], *other = links[1];
    for (size_t step = 0; step < steps; step++) {
        one = *(void *volatile *)one;
        filler();
        other = *(void *volatile *)other;
        filler();
    }
    links[0] = one;
    links[1] = other;
}

static uint64_t load(const char *address, uint64_t offset) {
    OPAQUE(address); // so that only the last addition waits for the offset
    return *(const volatile uint64_t *)(address + offset);
}

// It must take less time than a hit in L1, so it has no long chain and no product of 64-bit words.
static size_t next_place(uint64_t *seed, size_t places) {
    uint32_t mixed = (uint32_t)(*seed += 0x9e3779b9);
    mixed = (mixed ^ mixed >> 15) * 0x85ebca6b;
    return (size_t)((uint64_t)mixed * (uint32_t)places >> 32);
}

static inline uint64_t load_at_random(const char *zeroes, size_t places, size_t stride,
                                      uint64_t seed, size_t count) {
    uint64_t zero = 0;
    for (size_t i = 0; i < count; i++)
        zero = load(zeroes + next_place(&seed, places) * stride, zero);
    return zero;
}

// A constant stride spares a product, which would now and then delay the chain by a cycle.
uint64_t loop_random(const char *zeroes, size_t places, size_t stride, uint64_t seed,
                     size_t count) {
    return stride == PROBE_LINE ? load_at_random(zeroes, places, PROBE_LINE, seed, count)
                                : load_at_random(zeroes, places, stride, seed, count);
}

uint64_t loop_scatter(const char *memory, size_t places, size_t stride, uint64_t seed,
                      size_t count) {
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += load(memory + next_place(&seed, places) * stride, 0);
    return sum;
}

uint64_t loop_stride(const char *zeroes, size_t stride, size_t count) {
    uint64_t zero = 0;
    for (size_t i = 0; i < count; i++)
        zero = load(zeroes + i * stride, zero);
    return zero;
}

uint64_t loop_streams(const char *const *zeroes, size_t streams, size_t steps) {
    uint64_t zero = 0;
    for (size_t step = 0; step < steps; step++)
        for (size_t stream = 0; stream < streams; stream++)
            zero = load(zeroes[stream] + step * PROBE_LINE, zero);
    return zero;
}
