#include "counters/import/perf_stat_tally.h"

#include "base/hash.h"
#include "counters/import/local_number.h"
#include "counters/measurement/estimate.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum {
    RUNS_IF_UNSAID = 10, // -x and -j give the variation but not the number of runs
};

static double percentage(const char *text, double otherwise) {
    double value;
    struct error ignored;
    return local_number_parse(text, false, &(struct number_habits){0}, &value, &ignored)
               ? value / 100
               : otherwise;
}

// The same for "S0-D0" and "S1-D0", but not for "S0".
static uint64_t hash_without_digits(const char *text) {
    uint64_t key = 1;
    for (; *text; text++)
        if (!isdigit((unsigned char)*text))
            key = hash_more(key, text, 1);
    return key;
}

// perf takes these itself, for the whole run, and may repeat them for each CPU or thread.
static bool is_for_whole_run(const char *event) {
    static const char *const names[] = {"duration_time", "user_time", "system_time"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strncmp(event, names[i], strlen(names[i])) == 0)
            return true;
    return false;
}

// Starts another series or interval if the line does.
static void follow(struct perf_stat_tally *tally, const struct perf_stat_line *line,
                   unsigned report) {
    uint64_t aggregation = line->is_thread ? 0 : hash_without_digits(line->place);
    bool starts_series =
        !tally->runs.count || report != tally->report || aggregation != tally->aggregation ||
        (line->is_interval && (!tally->has_intervals || line->timestamp < tally->timestamp));
    if (starts_series) {
        tally->first_run = tally->runs.count;
        tally->report = report;
        tally->aggregation = aggregation;
        tally->has_intervals = line->is_interval;
    }
    if (starts_series || line->timestamp != tally->timestamp)
        map_free(&tally->places);
    tally->timestamp = line->timestamp;
}

static void add_share(struct perf_stat_tally *tally, double running_share) {
    tally->running_sum += running_share;
    tally->lines++;
}

bool perf_stat_tally_add(struct perf_stat_tally *tally, const struct perf_stat_line *line,
                         double value, struct perf_stat_position position, struct error *error) {
    if (*line->cgroup && !tally->cgroup)
        tally->cgroup = string_copy(line->cgroup);
    if (*line->cgroup && strcmp(line->cgroup, tally->cgroup) != 0)
        return error_set(error,
                         "%.100s was counted for the cgroups '%.200s' and '%.200s'; keep only the "
                         "lines of the one that ran the program",
                         line->event, tally->cgroup, line->cgroup);
    double running_share = percentage(line->running, 1);
    if (isnan(value)) {
        // An idle thread has no count and a share of 100%. With less, the sum lacks a part.
        if (running_share < 1 && (*line->place || line->is_interval))
            add_share(tally, 0);
        return true;
    }
    follow(tally, line, position.report);
    if (tally->has_intervals && !line->is_interval)
        return true; // perf's own sum of the intervals
    bool once = is_for_whole_run(line->event);
    if (once && *line->place && !value)
        return true;
    uint64_t place = hash_text(line->place), repeats = map_get(&tally->places, place);
    if (once && !repeats && tally->places.count)
        return true;
    if (repeats && (position.in_report || line->is_interval))
        return true; // perf was asked for the event twice
    map_set(&tally->places, place, repeats + 1);
    *vector_reach(&tally->runs, tally->first_run + repeats) += value;
    // Each CPU's line has the error of the whole event, as a share of that line's count.
    tally->standard_error = fmax(tally->standard_error, value * percentage(line->variation, 0));
    add_share(tally, running_share);
    return true;
}

void perf_stat_tally_conclude(const struct perf_stat_tally *tally, unsigned runs,
                              struct measured_event *event) {
    event->running_share = tally->lines ? fmin(1, tally->running_sum / tally->lines) : 0;
    if (!tally->runs.count || (!event->running_share && !tally->runs.items[0])) {
        event->reason = string_copy(event->status == STATUS_NOT_SUPPORTED
                                        ? "perf says that the measured machine lacks this event"
                                        : "perf never got a counter for it; ask for fewer events");
        return;
    }
    event->status = event->running_share < 1 ? STATUS_SCALED : STATUS_COUNTED;
    event->runs = (unsigned)tally->runs.count;
    event->count = estimate_mean(tally->runs.items, tally->runs.count);
    if (tally->runs.count > 1 || !(tally->standard_error || runs))
        return;
    event->runs = runs > 1 ? runs : RUNS_IF_UNSAID;
    event->count = estimate_from_error(event->count.value, tally->standard_error, event->runs);
}

void perf_stat_tally_free(struct perf_stat_tally *tally) {
    vector_free(&tally->runs);
    map_free(&tally->places);
    free(tally->cgroup);
}
