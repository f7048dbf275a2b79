#include "lessons/lesson.h"

#include <inttypes.h>

EMBED_WORKLOAD(struct_layout);

enum {
    RECORDS = 1 << 18, // as in the workload, unless it is told otherwise
    GAP = 256,         // likewise, in bytes
    RECORD_SIZE = 64,
};

static uint64_t struct_misses(const struct lesson_plan *plan, uint64_t records, uint64_t fields) {
    uint64_t line = plan->line;
    return line >= RECORD_SIZE ? records * RECORD_SIZE / line
                               : records * ((8 * fields + line - 1) / line);
}

// Reading a struct of arrays is a walk by columns, with a row for each field. On a toy machine the
// arrays are a way long and a line apart, so that each starts in the next set.
static void add_case(struct lesson_plan *plan, bool structs, uint64_t fields) {
    uint64_t records = plan->toy ? plan->sets * plan->elements : RECORDS;
    uint64_t gap = plan->toy ? plan->line : GAP, width = records / plan->elements;
    uint64_t misses = structs ? struct_misses(plan, records, fields)
                              : column_walk_misses(plan, fields, width, width + gap / plan->line);
    const char *sizes = plan->toy ? lesson_text(plan, " %" PRIu64 " %" PRIu64, records, gap) : "";
    lesson_add(plan,
               (struct lesson_case){structs ? "array of structs" : "struct of arrays",
                                    (double)fields,
                                    .kernel = structs ? "sum_structs" : "sum_arrays",
                                    .steps = records, .first = (double)misses},
               "%s %" PRIu64 "%s", structs ? "structs" : "arrays", fields, sizes);
    if (!structs && fields == 2)
        lesson_work_out(plan, lesson_text(plan, "%s records x 2 fields x 8 bytes / %s = %s lines.",
                                          FIGURE(records), FIGURE(plan->line), FIGURE(misses)));
    if (!structs && misses > fields * width)
        plan->givens = "Where more arrays meet in a set than it has ways, as some do here, each "
                       "read of them misses.";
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
    .x_title = "fields",
    .axis_title = "Fields used, of 8",
    .axis = AXIS_COUNTS,
    .counted = "L1 misses",
    .step = "record",
    .steps = "records",
    .formula = "A record has 8 fields of 8 bytes. An array of structs fetches every line that "
               "holds a used field. A struct of arrays fetches 8 x fields bytes for each record. "
               "Each line is one compulsory miss.",
    .explanation = "A cache fetches a field's neighbours along with it, wanted or not, in the hope "
                   "of spatial locality. When a loop "
                   "uses few fields of many records, keep those fields together and the others "
                   "elsewhere. When it uses them all, the layouts miss equally often.",
    .on_hardware = "Timed misses are usually fewer than the model's, which has no prefetcher. A "
                   "real processor fetches the lines of an array in order before they are needed, "
                   "and may keep up better with one array than with several. The lines still have "
                   "to be moved, so compare the times.",
    .plan = plan,
};
