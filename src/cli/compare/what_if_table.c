// The misses with each effect, as text.
#include "cli/compare/verdicts.h"
#include "cli/terminal/message.h"
#include "cli/terminal/table.h"

static void add_misses(struct table *table, const struct profile *profile,
                       const enum metric *metrics, size_t count, const char *name,
                       const uint64_t *totals) {
    table_text(table, name);
    for (size_t i = 0; i < count; i++)
        if (profile->has[metrics[i]])
            table_count(table, totals[metrics[i]]);
}

void print_what_if(FILE *out, const struct profile *profile, const struct what_if *what_if) {
    static const enum metric metrics[] = {
        METRIC_CACHE(LEVEL_L1D, CACHE_MISSES), METRIC_CACHE(LEVEL_L2, CACHE_MISSES),
        METRIC_CACHE(LEVEL_L3, CACHE_MISSES), METRIC_TLB(LEVEL_DTLB, TLB_MISSES)};
    if (!what_if->tried)
        return;
    struct table table = {0};
    table_column(&table, "what if", COLUMN_NAME);
    for (size_t i = 0; i < COUNT_OF(metrics); i++)
        if (profile->has[metrics[i]])
            table_column(&table, metric_name(metrics[i]), COLUMN_NUMBER);
    add_misses(&table, profile, metrics, COUNT_OF(metrics), "as it is", profile->totals.of);
    for (enum effect effect = 0; effect < EFFECT_COUNT; effect++)
        if (what_if->tried >> effect & 1)
            add_misses(&table, profile, metrics, COUNT_OF(metrics), effect_name(effect),
                       what_if->totals[effect].count);
    fputs("\nSimulated again, each time with one effect of real hardware\n", out);
    table_print(&table, out);
}
