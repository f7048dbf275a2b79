#include "accuracy/pitfalls.h"

#include "base/text.h"
#include "counters/kernel/interrupt.h"
#include "counters/kernel/perf.h"

#include <math.h>

enum {
    DEFAULT_RATE = 999,
    ALIASING_RUNS = 5,
    EXCESSIVE_RATE = 200000, // twice what the kernel's timer can ever do
};

static const double near_enough = 0.04;

static bool run(const struct sampling_workload *workload, const struct demonstration *shown,
                const char *mode, double seconds, uint64_t rate, struct sampled_run *sampled,
                struct error *error) {
    struct sampled_run_request request = {.mode = mode, .seconds = seconds, .rate = rate};
    return sampled_run_execute(workload, shown->pitfall->name, request, sampled, error);
}

// Every workload prints first the part whose share is asked for.
static struct sighting sighting_of(const char *name, const struct sampled_run *sampled, double hits,
                                   double samples, size_t intervals) {
    double truth = sampled->parts[0].seconds / sampled->sum.seconds;
    return (struct sighting){known_share(name, truth, hits, samples, intervals), samples};
}

static void add(struct demonstration *shown, struct sighting sighting) {
    shown->sightings[shown->count++] = sighting;
}

static void add_share_of_all(struct demonstration *shown, const char *name,
                             const struct sampled_run *sampled) {
    add(shown, sighting_of(name, sampled, sampled->parts[0].samples, sampled->all_samples, 1));
}

static void add_share_by_inlining(struct demonstration *shown, const char *name,
                                  const struct sampled_run *sampled) {
    add(shown,
        sighting_of(name, sampled, sampled->parts[0].inline_samples, sampled->sum.samples, 1));
}

static double gap_of(const struct sighting *sighting) {
    return known_shares_largest_error(&sighting->share, 1);
}

// Each run starts at another phase of the cycle, so their errors would cancel in a sum. The worst
// is kept, with an interval that allows for having been chosen.
static bool add_worst_periodic(const struct sampling_workload *workload,
                               struct demonstration *shown, const char *name, uint64_t rate,
                               struct error *error) {
    struct sighting worst = {0};
    for (int i = 0; i < ALIASING_RUNS; i++) {
        struct sampled_run sampled;
        if (!run(workload, shown, "periodic", 0.2, rate, &sampled, error))
            return false;
        struct sighting next = sighting_of(name, &sampled, sampled.parts[0].samples,
                                           sampled.sum.samples, ALIASING_RUNS);
        if (worst.samples == 0 || gap_of(&next) > gap_of(&worst))
            worst = next;
    }
    add(shown, worst);
    return true;
}

static bool show_aliasing(const struct sampling_workload *workload, struct demonstration *shown,
                          struct error *error) {
    return add_worst_periodic(workload, shown, "at 1,000 Hz, worst of 5 runs", 1000, error) &&
           add_worst_periodic(workload, shown, "at 1,618 Hz, worst of 5 runs", 1618, error);
}

static bool show_skid(const struct sampling_workload *workload, struct demonstration *shown,
                      struct error *error) {
    struct sampled_run sampled;
    if (!run(workload, shown, "skid", 0.4, DEFAULT_RATE, &sampled, error))
        return false;
    add_share_by_inlining(shown, "samples on the load", &sampled);
    return true;
}

static bool show_off_cpu(const struct sampling_workload *workload, struct demonstration *shown,
                         struct error *error) {
    struct sampled_run sampled;
    if (!run(workload, shown, "sleeping", 0.8, DEFAULT_RATE, &sampled, error))
        return false;
    add_share_of_all(shown, "samples in compute", &sampled);
    return true;
}

static bool show_kernel(const struct sampling_workload *workload, struct demonstration *shown,
                        struct error *error) {
    struct sampled_run_request request = {
        .mode = "system-calls", .seconds = 0.6, .rate = DEFAULT_RATE};
    struct sampled_run sampled;
    if (!sampled_run_execute(workload, shown->pitfall->name, request, &sampled, error))
        return false;
    add_share_of_all(shown, "with cpu-clock:u", &sampled);
    const char *both = "with cpu-clock:uk";
    request.with_kernel = true;
    if (sampled_run_execute(workload, shown->pitfall->name, request, &sampled, error)) {
        add_share_of_all(shown, both, &sampled);
    } else if (!interrupt_count()) {
        add(shown, (struct sighting){known_share(both, NAN, 0, 0, 1), 0});
        snprintf(shown->remark, sizeof shown->remark, "Not tried with :uk: %s.", error->message);
    }
    return !interrupt_count();
}

static bool show_inlining(const struct sampling_workload *workload, struct demonstration *shown,
                          struct error *error) {
    struct sampled_run sampled;
    if (!run(workload, shown, "inlining", 0.6, DEFAULT_RATE, &sampled, error))
        return false;
    add(shown,
        sighting_of("by symbol", &sampled, sampled.parts[0].samples, sampled.sum.samples, 1));
    add_share_by_inlining(shown, "by debug information", &sampled);
    return true;
}

// The timer is no random draw from the ticks that were asked for, so this share has no interval.
static void add_delivered(struct demonstration *shown, const char *name,
                          const struct sampled_run *sampled, double rate) {
    double delivered = sampled->sum.samples / rate / sampled->sum.seconds;
    add(shown, (struct sighting){{name, 1, {delivered, NAN, NAN}}, sampled->sum.samples});
}

static bool show_rate(const struct sampling_workload *workload, struct demonstration *shown,
                      struct error *error) {
    struct sampled_run fast, slow;
    if (!run(workload, shown, "steady", 0.2, EXCESSIVE_RATE, &fast, error) ||
        !run(workload, shown, "steady", 0.4, DEFAULT_RATE, &slow, error))
        return false;
    add_delivered(shown, "asking for 200,000 Hz", &fast, EXCESSIVE_RATE);
    add_delivered(shown, "asking for 999 Hz", &slow, DEFAULT_RATE);
    snprintf(shown->remark, sizeof shown->remark,
             "This kernel allows %s Hz, and delivered %s; it reported %s samples lost and "
             "throttled %s times.",
             text_count((uint64_t)perf_setting("perf_event_max_sample_rate", 1000)).text,
             text_count((uint64_t)(fast.sum.samples / fast.sum.seconds)).text,
             text_count(fast.lost).text, text_count(fast.throttled).text);
    return true;
}

const struct pitfall pitfalls[PITFALLS] = {
    {"aliasing", "a function's share of a 1 ms cycle",
     "A timer in step with the program sees the same part of each cycle, and its interval does not "
     "know. Choose a rate that is unrelated to the program's.",
     show_aliasing},
    {"skid", "a missing load's share of its loop's time",
     "An interrupt waits for the slow instruction to finish, so the sample names a later one. "
     "Look just before a hot instruction.",
     show_skid},
    {"off-cpu", "compute's share of elapsed time, between sleeps",
     "The timer runs only while the program does, so waiting is invisible. Compare CPU time with "
     "elapsed time first.",
     show_off_cpu},
    {"kernel", "compute's share of CPU time, between system calls",
     "With :u, all that most users may ask for, samples in the kernel are dropped and the rest "
     "make up 100%. Compare user time with system time first.",
     show_kernel},
    {"inlining", "an inlined function's share of CPU time",
     "It has no symbol, so its samples go to its caller. Compile with -g, and use "
     "'report --by inlined'.",
     show_inlining},
    {"rate", "the CPU time found by dividing the samples by the rate",
     "A rate is a request, and ticks that come too fast are skipped. Divide by the achieved rate.",
     show_rate},
};

bool pitfall_show(const struct pitfall *pitfall, const struct sampling_workload *workload,
                  struct demonstration *shown, struct error *error) {
    *shown = (struct demonstration){.pitfall = pitfall};
    return pitfall->show(workload, shown, error);
}

const char *sighting_verdict(const struct sighting *sighting) {
    if (isnan(sighting->share.truth))
        return "unavailable";
    if (gap_of(sighting) <= near_enough)
        return "right";
    return isnan(gap_of(sighting)) || known_share_is_covered(&sighting->share) ? "inconclusive"
                                                                               : "misleads";
}
