#include "cli/each/each.h"

#include <inttypes.h>

const char *each_kind(const struct observed_access *access, const struct observed_lookup *lookup) {
    static const char *const origins[ORIGINS] = {"load", "store", "fetch"};
    return lookup->cause == CAUSE_DEMAND     ? origins[access->origin]
           : lookup->cause == CAUSE_PREFETCH ? "prefetch"
                                             : "writeback";
}

const char *each_bus(const struct observed_access *access) {
    static const char *const names[] = {"", "BusRd", "BusRdX", "BusUpgr"};
    return names[access->bus];
}

// Bytes, unless every line and page is a whole number of words.
uint64_t each_unit(const struct each_report *report) {
    bool fits = report->word && report->machine->page % report->word == 0;
    for (enum cache_level level = 0; fits && level < CACHE_LEVELS; level++)
        fits = level_geometry_of(report->machine, false, level).line % report->word == 0;
    return fits ? report->word : 1;
}

struct numeral each_number(const struct each_report *report, uint64_t number) {
    struct numeral out;
    snprintf(out.text, sizeof out.text, report->decimal ? "%" PRIu64 : "%" PRIx64, number);
    return out;
}

static void on_access(struct lookup_observer *observer, const struct observed_access *access) {
    struct each_report *report = (struct each_report *)observer;
    report->accesses += !access->continues;
    if (report->csv)
        each_write_rows(report, access);
    else if (report->terminal)
        each_add_rows(report, access);
}

static bool same_place(const struct observed_contents *a, const struct observed_contents *b) {
    bool is_shared = !a->is_tlb && a->level == LEVEL_L3;
    return a->is_tlb == b->is_tlb && a->level == b->level &&
           a->is_victim_cache == b->is_victim_cache && (is_shared || a->thread == b->thread);
}

static void on_contents(struct lookup_observer *observer,
                        const struct observed_contents *contents) {
    struct each_report *report = (struct each_report *)observer;
    report->has_threads |= contents->thread != 0;
    vector_each (kept, &report->contents)
        if (same_place(*kept, contents)) {
            **kept = *contents;
            return;
        }
    vector_push(&report->contents, memory_copy(contents, 1, sizeof *contents));
}

void each_begin(struct each_report *report) {
    report->observer =
        (struct lookup_observer){true, on_access, report->terminal ? on_contents : NULL};
    unsigned levels = 0;
    for (unsigned level = 0; level < CACHE_LEVELS; level++)
        levels += (unsigned)machine_has_cache(report->machine, level) +
                  (level < TLB_LEVELS && report->machine->tlbs[level].entries);
    report->has_levels = levels > 1;
    report->has_threads = report->machine->protocol != PROTOCOL_INVALIDATE;
    if (report->csv)
        each_write_heading(report->csv);
    if (report->terminal)
        each_print_fields(report);
}

void each_finish(struct each_report *report) {
    each_print_rows(report);
    vector_each (contents, &report->contents) {
        each_print_contents(report, *contents);
        free(*contents);
    }
    vector_free(&report->contents);
}
