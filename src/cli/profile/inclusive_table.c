// Functions with their own counts and those of everything that they call.
#include "cli/profile/function_names.h"
#include "cli/profile/summary.h"
#include "cli/terminal/message.h"
#include "cli/terminal/table.h"
#include "profile/views/call_tree.h"
#include "profile/views/time_split.h"

enum {
    DEFAULT_NAME_ROOM = 40
};

struct ranked {
    uint32_t function;
    uint64_t self, inclusive;
};

static int heaviest_first(const void *left, const void *right) {
    const struct ranked *a = left, *b = right;
    if (a->inclusive != b->inclusive)
        return a->inclusive > b->inclusive ? -1 : 1;
    return a->function < b->function ? -1 : 1;
}

// For each function. The caller frees them.
static uint64_t *inclusive_counts(const struct profile *profile, unsigned quantity) {
    struct call_tree tree;
    call_tree_build(&tree, profile, quantity);
    uint64_t *inclusive = call_tree_inclusive(&tree, profile);
    call_tree_free(&tree);
    return inclusive;
}

static struct ranked *rank_functions(const struct profile *profile, unsigned quantity) {
    struct call_tree tree;
    call_tree_build(&tree, profile, quantity);
    uint64_t *inclusive = call_tree_inclusive(&tree, profile);
    struct ranked *ranks = memory_new(profile->functions.count, sizeof *ranks);
    for (uint32_t i = 0; i < profile->functions.count; i++)
        ranks[i] = (struct ranked){i, 0, inclusive[i]};
    vector_each (node, &tree.nodes)
        ranks[node->function].self += node->self;
    qsort(ranks, profile->functions.count, sizeof *ranks, heaviest_first);
    free(inclusive);
    call_tree_free(&tree);
    return ranks;
}

void print_inclusive(FILE *out, const struct profile *profile, unsigned quantity,
                     size_t row_limit) {
    struct ranked *ranks = rank_functions(profile, quantity);
    struct function_names names = function_names_of(profile);
    uint64_t *waits =
        quantity == METRIC_TIME ? inclusive_counts(profile, METRIC_TIME_MEMORY) : NULL;
    struct table table = {0};
    table_column(&table, "share", COLUMN_NUMBER);
    table_column(&table, "inclusive", COLUMN_NUMBER);
    if (waits)
        table_column(&table, time_share_title(METRIC_TIME_MEMORY), COLUMN_NUMBER);
    table_column(&table, "self", COLUMN_NUMBER);
    table_column(&table, "function", COLUMN_NAME);
    for (size_t i = 0; i < profile->functions.count && i < row_limit && ranks[i].inclusive; i++) {
        table_percent(&table, ranks[i].inclusive, profile->totals.of[quantity]);
        table_text(&table, quantity_text(quantity, ranks[i].inclusive).text);
        if (waits) {
            struct counts times = {.of = {[METRIC_TIME] = ranks[i].inclusive,
                                          [METRIC_TIME_MEMORY] = waits[ranks[i].function]}};
            table_text(&table, time_share(&times, METRIC_TIME_MEMORY).text);
        }
        table_text(&table, quantity_text(quantity, ranks[i].self).text);
        char *name = function_names_get(&names, ranks[i].function, DEFAULT_NAME_ROOM);
        table_text(&table, name);
        free(name);
    }
    function_names_free(&names);
    putc('\n', out);
    paragraph(out, "", "With callees, by %s:", profile_quantity_label(profile, quantity));
    table_print(&table, out);
    if (profile->stacks_cut && quantity < METRIC_COUNT)
        paragraph(out, "", "Some stacks were too deep or too many, and lack their inner callers.");
    free(waits);
    free(ranks);
}
