#include "compare/exact/huge_pages.h"

#include "base/text.h"
#include "compare/verdict/judge.h"
#include "counters/native/page_sizes.h"

#include <math.h>
#include <string.h>

enum {
    SMALL_PAGE_BYTES = 4096,
    RACING_FAULTS = 16, // threads that reach a fresh page together each take one
};

// `sums` maps the start of each aligned 2M to the faults in it.
static void add_faults(struct map *sums, uint64_t address, uint64_t faults) {
    uint64_t start = address - address % MACHINE_HUGE_PAGE;
    map_set(sums, start, map_get(sums, start) + faults);
}

struct grants {
    uint64_t refused; // the kernel faulted on its small pages one by one
    uint64_t unseen;  // it was touched outside the region, or by a system call
};

// Threads map their memory in another order each time, so the addresses alone can mislead.
static bool total_confirms(const struct sim_result *result, const struct fault_log *log,
                           uint64_t refused) {
    uint64_t total = 0, half_of_one = MACHINE_HUGE_PAGE / SMALL_PAGE_BYTES / 2;
    map_each (page, &log->anonymous)
        total += page->value;
    return result->threads.count == 1 || total > result->page_faults + refused * half_of_one;
}

static struct grants count_grants(const struct sim_result *result, const struct fault_log *log) {
    struct map predicted = {0}, seen = {0};
    vector_each (range, &result->fault_ranges)
        for (uint64_t i = 0; i < range->pages; i++)
            add_faults(&predicted, range->start + i * SMALL_PAGE_BYTES, range->faults);
    const struct map *logs[] = {&log->anonymous, &log->elsewhere};
    for (size_t i = 0; i < COUNT_OF(logs); i++)
        map_each (page, logs[i])
            add_faults(&seen, page->key * SMALL_PAGE_BYTES, page->value);
    struct grants grants = {0};
    map_each (page, &result->huge_pages) {
        uint64_t faults = map_get(&seen, page->key);
        grants.refused += faults > map_get(&predicted, page->key) + RACING_FAULTS;
        grants.unseen += !faults;
    }
    map_free(&predicted);
    map_free(&seen);
    return total_confirms(result, log, grants.refused)
               ? grants
               : (struct grants){0, grants.refused + grants.unseen};
}

void huge_pages_check(const struct sim_result *result, const struct fault_log *log,
                      struct measurement *measurement) {
    size_t count = result->huge_pages.count;
    struct grants grants = count_grants(result, log);
    struct page_mismatch found = page_sizes_mismatch(&result->machine);
    const char *setting = found.text;
    if (grants.refused)
        measurement->page_mismatch =
            string_format("the kernel did not grant %s of the model's %s huge pages%s%s",
                          text_count(grants.refused).text, text_count(count).text,
                          setting ? ": " : ", or split them later", setting ?: "");
    else if (setting && (grants.unseen || found.gives_more))
        measurement->page_mismatch = string_copy(setting);
    measurement->guest_huge_pages = count && page_sizes_depend_on_a_host();
}

void huge_pages_review(const struct measurement *measurement, struct comparison *comparison) {
    vector_each (row, &comparison->rows) {
        if (!row->metric || (row->verdict != VERDICT_DIVERGES && row->verdict != VERDICT_EXPLAINED))
            continue;
        bool of_tlb = strstr(row->metric, "tlb");
        const char *doubt = NULL;
        bool depends =
            of_tlb || strcmp(row->metric, "page_faults") == 0 || comparison_row_is_estimate(row);
        if (measurement->page_mismatch && depends)
            doubt = measurement->page_mismatch;
        else if (measurement->guest_huge_pages && of_tlb && row->verdict == VERDICT_DIVERGES &&
                 row->measured.value > row->simulated)
            doubt = "this is a virtual machine, and if its host backs a huge page with small ones, "
                    "each of those takes a TLB entry";
        if (!doubt)
            continue;
        free(row->reason);
        free(row->effect);
        row->reason = row->effect = NULL;
        row->adjusted = NAN;
        judge_withhold(row, doubt);
    }
}
