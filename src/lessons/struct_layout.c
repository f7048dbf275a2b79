#include "lessons/lesson.h"

#include <inttypes.h>

EMBED_WORKLOAD(struct_layout);

enum {
    RECORDS = 1 << 18, // as in the workload
    RECORD_SIZE = 64,
};

static void add_case(struct lesson_plan *plan, bool structs, uint64_t fields) {
    uint64_t line = plan->line, fetched = 8 * fields;
    if (structs)
        fetched = line >= RECORD_SIZE ? RECORD_SIZE : (fetched + line - 1) / line * line;
    uint64_t misses = RECORDS * fetched / line;
    lesson_add(plan,
               (struct lesson_case){structs ? "array of structs" : "struct of arrays",
                                    (double)fields,
                                    .kernel = structs ? "sum_structs" : "sum_arrays",
                                    .steps = RECORDS, .predicted = (double)misses},
               "%s %" PRIu64, structs ? "structs" : "arrays", fields);
}

static void plan(struct lesson_plan *plan) {
    for (int structs = 1; structs >= 0; structs--)
        for (uint64_t fields = 1; fields <= 8; fields *= 2)
            add_case(plan, structs, fields);
}

const struct lesson lesson_struct_layout = {
    .name = "struct-layout",
    .summary = "An array of structs against a struct of arrays",
    .workload = WORKLOAD(struct_layout),
    .series_title = "layout",
    .x_title = "fields used",
    .axis_title = "Fields used, of 8",
    .axis = AXIS_COUNTS,
    .counted = "L1 misses",
    .step = "record",
    .formula = "A record has 8 fields of 8 bytes. An array of structs fetches every line that "
               "holds a used field. A struct of arrays fetches 8 x fields bytes for each record.",
    .explanation = "A cache fetches a field's neighbours along with it, wanted or not. When a loop "
                   "uses few fields of many records, keep those fields together and the others "
                   "elsewhere. When it uses them all, the layouts miss equally often.",
    .on_hardware = "Timed misses are usually fewer than the model's, which has no prefetcher. A "
                   "real processor fetches the lines of an array in order before they are needed, "
                   "and may keep up better with one array than with several. The lines still have "
                   "to be moved, so compare the times.",
    .plan = plan,
};
