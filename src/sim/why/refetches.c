#include "sim/why/refetches.h"

static void see_again(struct refetches *refetches, struct sampled_line *sample, uint64_t address,
                      uint32_t thread) {
    enum refetch kind = address == sample->address ? REFETCH_SAME_BYTES
                        : thread != sample->thread ? REFETCH_OTHER_THREAD
                                                   : REFETCH_OTHER_BYTES;
    if (kind > sample->seen) {
        refetches->lines[sample->seen]--;
        refetches->lines[kind]++;
        sample->seen = kind;
    }
    sample->address = address;
    sample->thread = thread;
}

void refetches_sample(struct refetches *refetches, uint64_t address, unsigned line_shift,
                      uint32_t thread) {
    for (size_t i = 0; i < COUNT_OF(refetches->samples); i++) {
        struct sampled_line *sample = &refetches->samples[i];
        if (sample->seen && !((address ^ sample->address) >> line_shift))
            see_again(refetches, sample, address, thread);
    }
    if (refetches->until_sample != UINT64_MAX)
        return;
    // Not quite doubled, which would keep in step with arrays whose sizes are powers of two.
    refetches->period += refetches->period * 7 / 8 + 3;
    refetches->until_sample = refetches->period;
    refetches->samples[1] = refetches->samples[0];
    refetches->samples[0] = (struct sampled_line){address, thread, REFETCH_NONE};
    refetches->lines[REFETCH_NONE]++;
}

// The highest kind that a quarter of the refetched lines have seen.
enum refetch refetches_verdict(const struct refetches *refetches) {
    const uint32_t *lines = refetches->lines;
    uint32_t all =
        lines[REFETCH_SAME_BYTES] + lines[REFETCH_OTHER_THREAD] + lines[REFETCH_OTHER_BYTES];
    enum refetch kind = REFETCH_OTHER_BYTES;
    while (kind > REFETCH_NONE && (!lines[kind] || 4 * lines[kind] < all))
        kind--;
    return kind;
}
