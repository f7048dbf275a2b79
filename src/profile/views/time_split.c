#include "profile/views/time_split.h"

#include "base/text.h"
#include "time_model/waits.h"

const struct time_part time_parts[TIME_PARTS] = {
    {METRIC_TIME, "core"},
    {METRIC_TIME_L2, "waiting for l2"},
    {METRIC_TIME_L3, "waiting for l3"},
    {METRIC_TIME_DRAM, "waiting for dram"},
    {METRIC_TIME_TLB, "waiting for the tlb"},
    {METRIC_TIME_FAULTS, "page faults"},
};

const char time_legend[] = "Times are estimates. 'memory' is the share of a row's time that is "
                           "spent waiting for l2, l3, dram and the tlb together.";

bool time_part_exists(const struct profile *profile, const struct time_part *part) {
    if (part->metric == METRIC_TIME_L2 || part->metric == METRIC_TIME_L3)
        return machine_has_cache(&profile->machine, LEVEL_L2 + (part->metric - METRIC_TIME_L2));
    return true;
}

uint64_t time_part_of(const struct counts *counts, const struct time_part *part) {
    return time_own_part(counts->of, part->metric);
}

const char *time_share_title(enum metric metric) {
    static const char *const titles[] = {"memory", "l2", "l3", "dram", "tlb", "faults"};
    return titles[metric - METRIC_TIME_MEMORY];
}

struct numeral time_share(const struct counts *counts, enum metric metric) {
    struct numeral share = {""};
    if (counts->of[METRIC_TIME])
        snprintf(share.text, sizeof share.text, "%.0f%%",
                 100 * (double)counts->of[metric] / (double)counts->of[METRIC_TIME]);
    return share;
}

char *time_headline(const struct profile *profile) {
    const uint64_t *total = profile->totals.of;
    return string_format("Estimated CPU time%s, without system calls: %s, %s memory bound",
                         profile->threads.count > 1 ? " of all threads" : "",
                         text_duration(total[METRIC_TIME]).text,
                         text_percent(total[METRIC_TIME_MEMORY], total[METRIC_TIME]).text);
}

char *branches_headline(const struct profile *profile) {
    const uint64_t *total = profile->totals.of;
    return string_format("%s branches, of which an estimated %s (%s) are mispredicted",
                         text_count(total[METRIC_BRANCHES]).text,
                         text_count(total[METRIC_BRANCH_MISSES]).text,
                         text_percent(total[METRIC_BRANCH_MISSES], total[METRIC_BRANCHES]).text);
}
