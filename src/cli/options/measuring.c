#include "cli/options/measuring.h"

#include "cli/options/options.h"
#include "cli/terminal/message.h"
#include "cli/terminal/progress.h"
#include "counters/events/meanings.h"
#include "counters/host/host.h"
#include "counters/measurement/event_name.h"
#include "counters/native/page_sizes.h"
#include "sim/counts/metric.h"
#include "sim/machine/machine_timing.h"

#include <inttypes.h>
#include <string.h>

enum {
    KEY_CALL_GRAPH = 256,
    MOST_REPEATS = 10000,
    MOST_EVENTS = 200,
};

uint64_t parse_count(const char *option, const char *text, uint64_t most) {
    char *end;
    uint64_t value = strtoull(text, &end, 10);
    if (*end || value < 1 || value > most)
        refuse("%s takes a whole number from 1 to %" PRIu64 ", not '%s'", option, most, text);
    return value;
}

uint64_t parse_frequency(const char *text) {
    uint64_t limit = (uint64_t)perf_setting("perf_event_max_sample_rate", 1000);
    uint64_t frequency = strcasecmp(text, "max") == 0 ? limit : parse_count("-F", text, INT32_MAX);
    if (frequency > limit)
        notice("the kernel samples at most %" PRIu64 " times a second, so that rate is used; "
               "kernel.perf_event_max_sample_rate sets it",
               limit);
    return frequency;
}

enum call_graph_method parse_call_graph(const char *text) {
    static const char *const methods[] = {"fp", "dwarf", NULL};
    return option_choice("--call-graph", text, methods) ? CALL_GRAPH_DWARF : CALL_GRAPH_FP;
}

static error_t parse_measuring(int key, char *argument, struct argp_state *state) {
    struct measure_plan *plan = state->input;
    struct error error;
    switch (key) {
    case 'e':
        if (!events_parse(&plan->events, argument, cpu_host(), &error))
            exit(fail(&error));
        if (plan->events.list.count > MOST_EVENTS)
            refuse("at most %d events can be counted", MOST_EVENTS);
        return 0;
    case 'r':
        plan->repeats = (unsigned)parse_count("-r", argument, MOST_REPEATS);
        return 0;
    case 'F':
        plan->frequency = parse_frequency(argument);
        return 0;
    case 'c':
        plan->period = parse_count("-c", argument, INT64_MAX);
        return 0;
    case 'g':
        plan->call_graph = plan->call_graph ? plan->call_graph : CALL_GRAPH_FP;
        return 0;
    case KEY_CALL_GRAPH:
        plan->call_graph = parse_call_graph(argument);
        return 0;
    case ARGP_KEY_FINI:
        if (plan->frequency && plan->period)
            refuse("give either a frequency (-F) or a period (-c), not both");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_option measuring_options[] = {
    {"event", 'e', "EVENT,...", 0, "What to count; 'cachecheck events' lists the names", 0},
    {"repeat", 'r', "N", 0, "Count each event in N runs, for an interval", 0},
    {"freq", 'F', "HZ", 0, "Sample this many times a second", 0},
    {"count", 'c', "N", 0, "Sample once in N events", 0},
    {NULL, 'g', NULL, 0, "Keep call stacks", 0},
    {"call-graph", KEY_CALL_GRAPH, "fp|dwarf", 0,
     "Like -g; find samples' callers by frame pointer (the default) or unwinding tables", 0},
    {0},
};
const struct argp measuring_argp = {.options = measuring_options, .parser = parse_measuring};

static const struct argp_option event_options[] = {
    {"event", 'e', "EVENT,...", 0, "What to measure, if not timed-loads and the default counters",
     0},
    {0},
};
const struct argp event_argp = {.options = event_options, .parser = parse_measuring};

static const struct argp_option what_if_options[] = {
    {"what-if", KEY_FLAG, NULL, 0, "Also simulate the effects that can explain a divergence", 0},
    {0},
};
const struct argp what_if_argp = {.options = what_if_options, .parser = parse_flag};

void notice_unshown_events(const struct measure_plan *plan) {
    vector_each (event, &plan->events.list) {
        if (event->evidence == EVIDENCE_TIMING || event_name_is_clock(event->name))
            continue;
        const struct meaning *meaning =
            meaning_find(event_name_split(event->name).base, cpu_host()->family);
        enum metric metric;
        struct error error;
        if (!meaning || !meaning->metric || !metric_find(meaning->metric, &metric))
            notice("%s is not shown, since it counts none of the model's metrics", event->name);
        else if (!measure_check_event(event, &error))
            notice("%s is not counted: %s", event->name, error.message);
    }
}

void notice_page_mismatch(const struct machine *machine) {
    const char *text = page_sizes_mismatch(machine).text;
    if (text)
        notice("%s", text);
}

void print_timing_remark(FILE *out, const struct machine *model) {
    struct machine host;
    host_machine(&host, &(struct host_assumptions){""});
    machine_fill_timing(&host, model);
    paragraph(
        out, "",
        "\"timed\" is not a hardware counter: it is inferred from how long a sample of the loads "
        "took in an instrumented run, and a prefetched line counts as a hit. Beyond its interval, "
        "allow %.0f in 100 loads for l1d and dtlb, and %.0f for the other levels.%s",
        100 * timed_levels[TIMED_L1D].tolerance, 100 * timed_levels[TIMED_L2].tolerance,
        machine_equal(model, &host)
            ? ""
            : " The simulated machine is not this computer, whose own caches and TLBs were "
              "measured, so the two need not agree.");
}

void progress_native(unsigned run) {
    if (run > 1)
        progress_show("measuring: run %u", run);
}

void keep_to_performance_cores(bool quiet) {
    if (perf_keep_to_performance_cores() && !quiet)
        notice(
            "this CPU has several kinds of core; the program runs on the performance cores only");
}
