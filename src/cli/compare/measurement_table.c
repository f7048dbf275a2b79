// A measurement by itself, as text.
#include "cli/compare/verdicts.h"

#include "base/text.h"
#include "cli/terminal/message.h"
#include "cli/terminal/table.h"
#include "counters/kernel/perf.h"
#include "counters/measurement/event_name.h"

#include <math.h>
#include <string.h>

enum {
    MOST_LISTED_WITHOUT_PMU = 4
}; // a longer list says no more than the one line below it

static bool lacks_pmu(const struct measured_event *event) {
    return event->reason && strcmp(event->reason, perf_no_pmu) == 0;
}

static void add_reach(struct table *table, struct estimate estimate) {
    if (estimate.high > estimate.low && estimate.value > 0)
        table_format(table, "+-%.1f%%", 100 * (estimate.high - estimate.value) / estimate.value);
    else
        table_text(table, "");
}

static void add_event(struct table *table, const struct measured_event *event,
                      enum cpu_family family) {
    const struct meaning *meaning = meaning_find(event_name_split(event->name).base, family);
    if (!measured_event_has_value(event))
        table_text(table, count_status_name(event->status));
    else if (event_name_is_clock(event->name))
        table_format(table, "%.2f ms", event->count.value / 1e6);
    else
        table_count(table, (uint64_t)llround(event->count.value));
    add_reach(table, event->count);
    table_text(table, event->name);
    if (event->reason && !lacks_pmu(event))
        table_note(table, "%s", event->reason);
    if (event->status == STATUS_SCALED)
        table_note(table, "scaled up from %.0f%% of the run", 100 * event->running_share);
    if (meaning && meaning->effects + meaning->code && measured_event_has_value(event))
        table_note(table, "counts %s", meaning->counts);
}

static double value_of(const struct measurement *measurement, const char *base) {
    vector_each (event, &measurement->events)
        if (strcasecmp(event_name_split(event->name).base, base) == 0)
            return event->count.value;
    return NAN;
}

static void print_counts(FILE *out, const struct measurement *measurement, const char *machine) {
    struct error unknown;
    const struct cpu *cpu = measurement->cpu ? cpu_find(measurement->cpu, &unknown) : NULL;
    struct table table = {0};
    table_column(&table, "", COLUMN_NUMBER);
    table_column(&table, "", COLUMN_NUMBER);
    table_column(&table, "", COLUMN_NAME);
    size_t no_pmu = 0;
    vector_each (event, &measurement->events)
        no_pmu += lacks_pmu(event);
    vector_each (event, &measurement->events)
        if (lacks_pmu(event) ? no_pmu <= MOST_LISTED_WITHOUT_PMU
                             : event->evidence != EVIDENCE_TIMING || event->reason)
            add_event(&table, event, cpu ? cpu->family : CPU_UNKNOWN);
    double per_cycle = value_of(measurement, "instructions") / value_of(measurement, "cycles");
    if (isfinite(per_cycle)) {
        table_format(&table, "%.2f", per_cycle);
        table_text(&table, "");
        table_text(&table, "instructions per cycle");
    }
    if (isfinite(measurement->seconds.value)) {
        table_format(&table, "%.4f s", measurement->seconds.value);
        add_reach(&table, measurement->seconds);
        table_text(&table, "elapsed");
    }
    if (measurement->events.count || isfinite(measurement->seconds.value))
        putc('\n', out);
    table_print(&table, out);
    if (no_pmu)
        fprintf(out, "\nNo PMU (hardware counters) on %s.\n", machine);
    if (measurement->region_left_unseen)
        paragraph(out, "",
                  "The function ended without returning, as by a jump or an exception. The "
                  "counters notice that too late, so the counts may be too high.");
    if (measurement->sampled.count)
        putc('\n', out);
    print_sampling(out, measurement);
    print_timed_loads(out, measurement);
}

void print_measurement(FILE *out, const struct measurement *measurement) {
    print_counts(out, measurement, "this machine; 'cachecheck doctor' says more");
}

void print_saved_measurement(FILE *out, const struct measurement *measurement) {
    print_counts(out, measurement, "the measured machine");
}

static void print_sampled(FILE *out, const struct sampled_event *event) {
    static const char *const precisions[] = {"", ", with constant skid", ", without skid"};
    char asked[64] = "", achieved[64] = "", losses[96] = "";
    if (event->evidence != EVIDENCE_IMPORTED)
        snprintf(asked, sizeof asked,
                 event->frequency ? "; asked for %s a second" : "; asked for one in %s",
                 text_count(event->frequency ? event->frequency : event->period).text);
    else if (event->events)
        snprintf(asked, sizeof asked, "; their periods add up to %s",
                 text_count(event->events).text);
    if (event->achieved_rate > 0)
        snprintf(achieved, sizeof achieved, ", achieved %.0f a second", event->achieved_rate);
    if (event->lost && event->evidence == EVIDENCE_IMPORTED)
        snprintf(losses, sizeof losses, "; the recording lost %s records",
                 text_count(event->lost).text);
    else if (event->lost || event->throttled)
        snprintf(losses, sizeof losses, "; %s lost, throttled %s times",
                 text_count(event->lost).text, text_count(event->throttled).text);
    paragraph(out, "", "%s: %s samples%s%s%s%s.", event->name, text_count(event->samples).text,
              precisions[event->precision < 2 ? event->precision : 2], asked, achieved, losses);
}

void print_sampling(FILE *out, const struct measurement *measurement) {
    vector_each (event, &measurement->sampled)
        print_sampled(out, event);
}
