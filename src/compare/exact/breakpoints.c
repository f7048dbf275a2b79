// Judges the counts of breakpoints.
#include "compare/exact/breakpoints.h"

#include "compare/totals/repeatable.h"
#include "compare/verdict/judge.h"

#include <inttypes.h>
#include <linux/hw_breakpoint.h>
#include <string.h>

static struct comparison_row *add_row(const struct target *target,
                                      const struct measured_event *event,
                                      struct comparison *comparison) {
    struct comparison_row *row = comparison_add(comparison, event->name, event->evidence, NULL);
    row->place = target->place;
    row->name = string_copy(target->name);
    row->address = target->address;
    row->measured = event->count;
    if (measured_event_has_value(event))
        row->verdict = VERDICT_MEASURED_ONLY;
    else
        comparison_row_explain(row, "%s", event->reason ? event->reason : "it was not counted");
    return row;
}

struct comparison_row *compare_target(const struct target *target,
                                      const struct measured_event *event,
                                      struct comparison *comparison) {
    struct comparison_row *row = add_row(target, event, comparison);
    row->metric = string_copy(target->place == PLACE_DATA ? "touches" : "instructions");
    row->simulated = (double)target->simulated;
    row->tolerance = 0;
    if (row->verdict == VERDICT_UNAVAILABLE)
        return row;
    row->verdict = judge(row->simulated, row->measured, 0);
    if (row->measured.low != row->measured.high)
        judge_withhold(row, not_repeatable);
    return row;
}

static bool has_row(const struct comparison *comparison, const char *event) {
    vector_each (row, &comparison->rows)
        if (strcmp(row->event, event) == 0)
            return true;
    return false;
}

// Without randomisation, a program is where it was linked, or at the kernel's place for one that
// is position-independent: these are x86-64's and AArch64's.
static const struct profile_site *site_at(const struct profile *profile, uint64_t address) {
    static const uint64_t biases[] = {0, 0x555555554000, 0xaaaaaaaa0000};
    for (size_t i = 0; i < COUNT_OF(biases); i++)
        vector_each (site, &profile->sites) {
            const char *path =
                profile_module_path(profile, profile_function_of(profile, site)->module);
            if (site->address + biases[i] == address && !strstr(basename(path), ".so"))
                return site;
        }
    return NULL;
}

static void add_other(const struct profile *profile, const struct measured_event *measured,
                      const struct perf_event_attr *attr, struct comparison *comparison) {
    bool executes = attr->bp_type == HW_BREAKPOINT_X;
    struct target target = {executes ? PLACE_INSTRUCTION : PLACE_DATA, NULL, attr->bp_addr, 0};
    const struct profile_site *site = executes ? site_at(profile, target.address) : NULL;
    if (site) {
        target.name = target_name_instruction(profile, site);
        target.simulated = tally_get(&profile->tallies, site->tally, METRIC_INSTRUCTIONS);
        compare_target(&target, measured, comparison);
    } else {
        target.name = string_format("0x%" PRIx64, target.address);
        comparison_row_explain(add_row(&target, measured, comparison),
                               "the simulation kept no count for this address");
    }
    free(target.name);
}

void compare_other_breakpoints(const struct profile *profile, const struct measurement *measurement,
                               struct comparison *comparison) {
    vector_each (measured, &measurement->events) {
        struct event event;
        struct error ignored;
        if (strncmp(measured->name, "mem:", 4) == 0 && !has_row(comparison, measured->name) &&
            event_parse(measured->name, cpu_unknown(), &event, &ignored))
            add_other(profile, measured, &event.attr, comparison);
    }
}
