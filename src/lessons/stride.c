#include "lessons/lesson.h"

#include <inttypes.h>

EMBED_WORKLOAD(stride);

static void plan(struct lesson_plan *plan) {
    uint64_t line = plan->line, bytes = plan->toy ? 32 * line : 16 << 20;
    for (uint64_t stride = 8; stride <= 8 * line; stride *= 2) {
        uint64_t misses = bytes / (stride > line ? stride : line);
        lesson_add(plan,
                   (struct lesson_case){"", (double)stride, .kernel = "sum_strided",
                                        .steps = bytes / stride, .first = (double)misses},
                   "%" PRIu64 " %" PRIu64, bytes, stride);
        if (stride == line / 2)
            lesson_work_out(plan,
                            lesson_text(plan, "%s / %s = %s reads, and %s x %s / %s = %s misses.",
                                        FIGURE(bytes), FIGURE(stride), FIGURE(bytes / stride),
                                        FIGURE(bytes / stride), FIGURE(stride), FIGURE(line),
                                        FIGURE(misses)));
    }
    plan->givens = lesson_text(plan, "The array has %s bytes.", FIGURE(bytes));
    vector_push(&plan->marks, (struct chart_mark){(double)line, "one line"});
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
    .steps = "reads",
    .formula = "Each line (block) that is touched has one compulsory miss: stride / line misses a "
               "read, and 1 at most.",
    .explanation = "Up to the size of a line, doubling the stride halves the reads and leaves the "
                   "misses as they were, so each read costs twice as much. Past it, no spatial "
                   "locality is left: every read misses, and the time depends on what lies below "
                   "L1. Prefetchers and the TLB prefer short strides, but long ones touch few "
                   "enough lines to fit in a lower cache.",
    .on_hardware = "Timed misses are usually fewer than the model's, which has no prefetcher. A "
                   "real processor notices a constant stride and fetches lines early, best when "
                   "the stride is short. Those lines still have to be moved, as the times show.",
    .plan = plan,
};
