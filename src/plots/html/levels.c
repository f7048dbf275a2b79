// The table of caches and TLBs.
#include "plots/html/parts.h"

#include "base/text.h"
#include "profile/views/miss_rates.h"

#include <string.h>

static void write_rate(FILE *out, uint64_t accesses, uint64_t misses) {
    html_count_cell(out, accesses);
    html_count_cell(out, misses);
    html_element(out, "td", "%.2f%%", accesses ? 100 * (double)misses / (double)accesses : 0);
}

static void write_cache(FILE *out, const struct profile *profile, enum cache_level level) {
    const struct machine_cache *cache = &profile->machine.caches[level];
    const uint64_t *total = profile->totals.of + METRIC_CACHE(level, 0);
    fprintf(out, "<tr><td class=word>%s</td>", cache_level_names[level]);
    html_element(out, "td class=word", "%s, %u-way, %u-byte lines",
                 number_format_size(cache->size).text, machine_cache_ways(cache), cache->line);
    write_rate(out, total[CACHE_ACCESSES], total[CACHE_MISSES]);
    for (unsigned class = 0; profile->why && class < MISS_CLASSES; class ++)
        html_count_cell(out, total[CACHE_COLD + class]);
    fputs("</tr>\n", out);
}

static void write_tlb(FILE *out, const struct profile *profile, enum tlb_level level) {
    const struct machine_tlb *tlb = &profile->machine.tlbs[level];
    const uint64_t *total = profile->totals.of + METRIC_TLB(level, 0);
    fprintf(out, "<tr><td class=word>%s</td>", tlb_level_names[level]);
    html_element(out, "td class=word", "%u entries, %u-way, %s pages", tlb->entries,
                 machine_tlb_ways(tlb), number_format_size(profile->machine.page).text);
    write_rate(out, total[TLB_ACCESSES], total[TLB_MISSES]);
    fputs("</tr>\n", out);
}

static void write_traffic(FILE *out, const struct profile *profile) {
    for (enum metric metric = 0; metric < METRIC_TIME; metric++)
        if (profile->has[metric] &&
            (metric >= METRIC_MEMORY_READS || strstr(metric_name(metric), ".victim_hits")))
            html_element(out, "div", "%s: %s", metric_name(metric),
                         text_count(profile->totals.of[metric]).text);
    struct access_time time;
    for (enum access_path path = 0; path < ACCESS_PATHS; path++)
        if (access_time_of(profile, path, &time))
            html_element(out, "div", "%s: %.6g cycles", access_time_titles[path], time.cycles);
}

void html_levels(FILE *out, const struct page *page) {
    const struct profile *profile = page->profile;
    if (!profile->simulated)
        return;
    fputs("<h2>Caches and TLBs</h2>\n<table>\n<tr><th class=word>level</th><th class=word>geometry"
          "</th><th>accesses</th><th>misses</th><th>rate</th>",
          out);
    for (unsigned class = 0; profile->why && class < MISS_CLASSES; class ++)
        html_element(out, "th", "%s", miss_class_names[class]);
    fputs("</tr>\n", out);
    for (enum cache_level level = 0; level < CACHE_LEVELS; level++)
        if (profile->has[METRIC_CACHE(level, CACHE_MISSES)])
            write_cache(out, profile, level);
    for (enum tlb_level level = 0; level < TLB_LEVELS; level++)
        if (profile->has[METRIC_TLB(level, TLB_MISSES)])
            write_tlb(out, profile, level);
    fputs("</table>\n", out);
    write_traffic(out, profile);
}
