#include "lessons/lesson.h"

#include <inttypes.h>

EMBED_WORKLOAD(stride);

static void plan(struct lesson_plan *plan) {
    const uint64_t bytes = 16 << 20;
    for (uint64_t stride = 8; stride <= 8 * plan->line; stride *= 2) {
        uint64_t misses = bytes / (stride > plan->line ? stride : plan->line);
        lesson_add(plan,
                   (struct lesson_case){"", (double)stride, .kernel = "sum_strided",
                                        .steps = bytes / stride, .predicted = (double)misses},
                   "%" PRIu64 " %" PRIu64, bytes, stride);
    }
    vector_push(&plan->marks, (struct chart_mark){(double)plan->line, "one line"});
}

const struct lesson lesson_stride = {
    .name = "stride",
    .summary = "Reading less of an array does not fetch less of it",
    .workload = WORKLOAD(stride),
    .x_title = "stride",
    .axis_title = "Stride (bytes)",
    .axis = AXIS_SIZES,
    .counted = "L1 misses",
    .step = "read",
    .formula = "Each line that is touched misses once: stride / line misses a read, and 1 at most.",
    .explanation = "Up to the size of a line, doubling the stride halves the reads of this 16M "
                   "array and leaves the misses as they were, so each read costs twice as much. "
                   "Past it, every read misses, and the time depends on what lies below L1: "
                   "prefetchers and the TLB prefer short strides, but long ones touch few enough "
                   "lines to fit in a lower cache.",
    .on_hardware = "Timed misses are usually fewer than the model's, which has no prefetcher. A "
                   "real processor notices a constant stride and fetches lines early, best when "
                   "the stride is short. Those lines still have to be moved, as the times show.",
    .plan = plan,
};
