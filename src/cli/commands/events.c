#include "cli/options/command.h"
#include "cli/terminal/message.h"
#include "counters/events/counter.h"
#include "counters/events/meanings.h"
#include "counters/events/sysfs_events.h"
#include "counters/events/vendor.h"
#include "counters/kernel/perf.h"
#include "counters/timing/calibrate.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

enum {
    KEY_CPU = 256
};

struct event_listing {
    const struct cpu *cpu;
    const char *word; // or NULL
    size_t shown, vendor_shown;
};

static error_t parse(int key, char *argument, struct argp_state *state) {
    struct error error;
    if (key != KEY_CPU)
        return ARGP_ERR_UNKNOWN;
    if (!(((struct event_listing *)state->input)->cpu = cpu_find(argument, &error)))
        exit(fail(&error));
    return 0;
}

static const struct argp_option own_options[] = {
    {"cpu", KEY_CPU, "NAME", 0, "List the events of another CPU, such as zen3", 0},
    {0},
};
static const struct argp own_argp = {.options = own_options, .parser = parse};

static bool matches(const char *word, const char *text) {
    return text && (strcasestr(text, word) || fnmatch(word, text, FNM_CASEFOLD) == 0);
}

// As in `perf list`, a word may also be a kind of event.
static bool is_of_kind(const char *word, uint32_t type) {
    static const char *const kinds[][2] = {[PERF_TYPE_HARDWARE] = {"hw", "hardware"},
                                           [PERF_TYPE_SOFTWARE] = {"sw", "software"},
                                           [PERF_TYPE_HW_CACHE] = {"hwcache", "cache"},
                                           [PERF_TYPE_RAW] = {"pmu", "raw"}};
    return type < COUNT_OF(kinds) && kinds[type][0] &&
           (strcasecmp(word, kinds[type][0]) == 0 || strcasecmp(word, kinds[type][1]) == 0);
}

static void print_meaning(struct event_listing *listing, const struct meaning *meaning,
                          const struct cpu *cpu) {
    struct event event = event_known(meaning->name, cpu);
    const char *word = listing->word;
    if (word && !matches(word, meaning->name) && !matches(word, meaning->counts) &&
        !matches(word, meaning->metric) && !is_of_kind(word, event.attr.type))
        return;
    const struct event *alone = &event;
    char code[24] = "";
    if (meaning->code && meaning->name[0] != 'r')
        snprintf(code, sizeof code, " (r%04" PRIx64 ")", meaning->code);
    printf("%s%s%s%s\n", meaning->name, code, meaning->flags & MEANING_DEFAULT ? " [default]" : "",
           cpu == cpu_host() && !counters_fit(&alone, 1) ? " [unavailable here]" : "");
    if (meaning->metric)
        paragraph(stdout, "    ", "%s; compared with %s, within %g%%", meaning->counts,
                  meaning->metric, 100 * meaning->tolerance);
    else
        paragraph(stdout, "    ", "%s", meaning->counts);
    listing->shown++;
}

static void print_timed_loads(struct event_listing *listing) {
    static const char counts[] =
        "the share of loads that missed l1d, l2, l3, dtlb and stlb, from "
        "the times of a sample of them in an instrumented run; it needs no PMU";
    if (listing->word && !matches(listing->word, TIMED_LOADS) && !matches(listing->word, counts))
        return;
    printf(TIMED_LOADS " [default for run]%s\n",
           timing_check_possible(&(struct error){0}) ? "" : " [unavailable here]");
    paragraph(stdout, "    ", "%s", counts);
    listing->shown++;
}

static void print_meanings(struct event_listing *listing, const struct cpu *cpu) {
    size_t count;
    const struct meaning *meanings = meaning_list(&count);
    for (size_t i = 0; i < count; i++)
        if (meanings[i].families & cpu->family)
            print_meaning(listing, &meanings[i], cpu);
}

static void print_vendor_event(void *context, const char *name, const char *description) {
    struct event_listing *listing = context;
    if (meaning_find(name, listing->cpu->family) ||
        !(matches(listing->word, name) || matches(listing->word, description)))
        return;
    if (listing->vendor_shown++ == 0)
        puts("\nThe vendor's other events, which are measured but not compared\n");
    paragraph(stdout, "", "%s", name);
    paragraph(stdout, "    ", "%s", description);
}

// Where nothing matches on this CPU, the other CPUs' events may still help with `compare`.
static void print_other_families(struct event_listing *listing) {
    size_t count;
    const struct cpu *cpus = cpu_list(&count);
    unsigned seen = listing->cpu->family | CPU_UNKNOWN;
    for (size_t i = 0; i < count; i++) {
        size_t before = listing->shown;
        if (!(seen & cpus[i].family))
            print_meanings(listing, &cpus[i]);
        if (listing->shown > before)
            printf("    (only with --cpu %s and its like)\n", cpus[i].name);
        seen |= cpus[i].family;
    }
}

static int run_events(const struct command *command, int argc, char **argv) {
    struct event_listing listing = {.cpu = cpu_host()};
    char **words = command_parse(command, argc, argv, {&own_argp, &listing});
    command_expect(command, words, 0, 1);
    listing.word = words[0];
    perf_keep_to_performance_cores(); // the others lack most of these events
    printf("Events, and what each counts on %s\n\n", listing.cpu->family == CPU_UNKNOWN
                                                         ? "an unknown CPU, going by its name"
                                                         : listing.cpu->name);
    print_meanings(&listing, listing.cpu);
    bool has_counter = listing.shown > 0;
    if (listing.cpu == cpu_host())
        print_timed_loads(&listing);
    if (!listing.word) {
        putchar('\n');
        paragraph(stdout, "",
                  "-e also takes a raw code (r81d0), a breakpoint (mem:0x401000:x, "
                  "mem:0x404000/8:rw) and the vendor's names, which 'cachecheck events "
                  "WORD' finds.");
        return 0;
    }
    if (!has_counter)
        print_other_families(&listing);
    if (listing.cpu == cpu_host()) {
        vendor_each(print_vendor_event, &listing);
        sysfs_events_each(print_vendor_event, &listing);
    }
    if (!listing.shown && !listing.vendor_shown)
        paragraph(stdout, "", "No event matches '%s'.", listing.word);
    return 0;
}

COMMAND(
    events, .rank = 110, .run = run_events,
    .summary = "List events, what each counts, and what it is compared with", .operands = "[WORD]",
    .description = "Lists the events that cachecheck knows on this CPU. With WORD, lists those "
                   "whose name, description or metric has it, and the vendor's events too. WORD "
                   "may be a pattern such as 'l1d*', or hw, sw, cache or pmu.",
    .examples = "cachecheck events\ncachecheck events split\ncachecheck events --cpu zen3 tlb");
