// The judging is that of native samples, which have one period and a known instruction each. This
// makes the imported ones equal in weight first, and withholds what their gaps could change after.
#include "compare/samples/script_rows.h"

#include "base/hash.h"
#include "base/text.h"
#include "compare/samples/samples.h"
#include "compare/totals/explain.h"
#include "compare/verdict/judge.h"
#include "counters/measurement/event_name.h"
#include "profile/script/samples.h"

#include <math.h>

static const double negligible = 0.01;

// A stack, or an access, with the samples or events that it stands for.
struct weighted_sample {
    uint64_t place;
    double weight;
    const struct sampled_access *access;
};

struct import {
    struct profile *profile;
    struct perf_script *script;
    const struct cpu *cpu;
    struct script_site *sites;
    struct script_notes *notes;
    struct measurement judged;
    double shares[MAX_SAMPLED_EVENTS][FIT_COUNT]; // of each judged event
    struct map simulated_names;                   // of functions, by their hash
};

static const struct meaning *meaning_on(const struct cpu *cpu, const char *event) {
    return meaning_find(event_name_split(event).base, cpu ? cpu->family : CPU_UNKNOWN);
}

static size_t events_known(const struct measurement *measurement, const struct cpu *cpu) {
    size_t known = 0;
    vector_each (event, &measurement->sampled)
        known += meaning_on(cpu, event->name) && meaning_on(cpu, event->name)->metric;
    return known;
}

const struct cpu *script_likely_cpu(const struct measurement *measurement) {
    size_t count;
    const struct cpu *cpus = cpu_list(&count), *best = NULL;
    for (size_t i = 0; i < count; i++)
        if (events_known(measurement, &cpus[i]) > events_known(measurement, best))
            best = &cpus[i];
    return best;
}

static double predicted(const struct import *import, const struct sampled_event *event) {
    const struct meaning *meaning = meaning_on(import->cpu, event->name);
    const struct profile *profile = import->profile;
    return meaning && meaning->metric ? meaning_predict(meaning, profile, profile->totals.of) : NAN;
}

static int by_place(const void *first, const void *second, void *context) {
    const struct import *import = context;
    const struct weighted_sample *a = first, *b = second;
    const struct profile_site *sites = import->profile->sites.items;
    const struct profile_site *x = &sites[import->sites[a->place].site];
    const struct profile_site *y = &sites[import->sites[b->place].site];
    if (x->function != y->function)
        return x->function < y->function ? -1 : 1;
    if (x->line != y->line)
        return x->line < y->line ? -1 : 1;
    return (x > y) - (x < y);
}

static void add_samples(struct sampled_event *judged, const struct weighted_sample *unit,
                        uint64_t samples) {
    struct sampled_frame frame = {0, unit->place};
    vector_push(&judged->stacks,
                (struct sampled_stack){.samples = samples,
                                       .depth = 1,
                                       .frames = memory_copy(&frame, 1, sizeof frame)});
    for (uint64_t i = 0; unit->access && i < samples; i++)
        vector_push(&judged->accesses, *unit->access);
    judged->samples += samples;
}

// Neighbours are rounded together, so that no function or line is off by more than one sample.
static void resample(struct import *import, struct weighted_sample *units, size_t count,
                     double scale, struct sampled_event *judged) {
    if (count)
        qsort_r(units, count, sizeof *units, by_place, import);
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += units[i].weight;
        uint64_t samples = (uint64_t)llround(sum * scale) - judged->samples;
        if (samples)
            add_samples(judged, &units[i], samples);
    }
}

// At a frequency, perf varies the period. Such samples are worth fewer equal ones: the square of
// the sum of their periods, over the sum of the squares.
static void prepare_event(struct import *import, size_t number) {
    const struct sampled_event *event = &import->script->measurement.sampled.items[number];
    const struct script_periods *periods = &import->script->periods.items[number];
    double simulated = predicted(import, event);
    bool is_judged = !isnan(simulated), by_share = is_judged && !event->events;
    bool has_accesses = event->accesses.count == event->samples;
    bool weighs = event->events && !event->period && (is_judged || has_accesses);
    VECTOR(struct weighted_sample) units = {0};
    for (size_t i = 0; i < (has_accesses ? event->accesses.count : event->stacks.count); i++) {
        const struct sampled_access *access = has_accesses ? &event->accesses.items[i] : NULL;
        const struct sampled_stack *stack = access ? NULL : &event->stacks.items[i];
        uint64_t weight = access   ? (weighs ? periods->of_accesses.items[i] : 1)
                          : weighs ? stack->events
                                   : stack->samples;
        uint64_t place = access ? access->place.offset : stack->frames[0].offset;
        if (!by_share || import->sites[place].fit != FIT_KERNEL)
            vector_push(&units, (struct weighted_sample){place, (double)weight, access});
    }
    struct sampled_event *judged = vector_push(
        &import->judged.sampled,
        (struct sampled_event){.name = string_copy(event->name),
                               .evidence = event->evidence,
                               .precision = event->precision,
                               .lost = event->lost,
                               .fixed_addresses = event->fixed_addresses,
                               .events = by_share ? (uint64_t)fmax(1, simulated) : event->events});
    resample(import, units.items, units.count,
             weighs ? (double)event->events / periods->squares : 1, judged);
    vector_free(&units);
    vector_each (stack, &judged->stacks)
        import->shares[number][import->sites[stack->frames[0].offset].fit] +=
            (double)stack->samples / (double)judged->samples;
    if (weighs && (double)judged->samples < (1 - negligible) * (double)event->samples)
        script_note(import->notes,
                    "the %s samples of %s are weighted by their periods, which vary, so they are "
                    "judged as %s; 'perf record -c N' fixes the period",
                    text_count(event->samples).text, event->name, text_count(judged->samples).text);
    if (by_share)
        script_note(import->notes,
                    "the text has no periods of %s, so only shares are compared, and not counts; "
                    "'perf script -F +period' adds them",
                    event->name);
}

static void note_gaps(struct import *import, size_t number) {
    const char *name = import->judged.sampled.items[number].name;
    const double *shares = import->shares[number];
    if (shares[FIT_NONE] >= negligible)
        script_note(import->notes,
                    "%.0f%% of the samples of %s have no symbol, or one that matches no simulated "
                    "function or several",
                    100 * shares[FIT_NONE], name);
    if (shares[FIT_OTHER_MODULE] >= negligible)
        script_note(import->notes,
                    "%.0f%% of the samples of %s are in files that the simulation did not run; if "
                    "other programs were recorded too, choose one with 'perf script --comms'",
                    100 * shares[FIT_OTHER_MODULE], name);
    if (shares[FIT_FUNCTION] >= 10 * negligible)
        script_note(import->notes,
                    "%.0f%% of the samples of %s have a function but no simulated line; sample the "
                    "build that was simulated, or add 'perf script -F +symoff,+srcline'",
                    100 * shares[FIT_FUNCTION], name);
}

static bool is_one_kind_of_core(const struct measurement *measurement, const char *event) {
    struct event_name name = event_name_split(event);
    vector_each (other, &measurement->sampled) {
        struct event_name second = event_name_split(other->name);
        if (*name.pmu && strcmp(name.pmu, second.pmu) != 0 && strcmp(name.base, second.base) == 0)
            return true;
    }
    return false;
}

static void turn_into_shares(struct comparison_row *row, double whole) {
    row->is_share = true;
    row->simulated /= whole;
    row->adjusted /= whole;
    row->tolerance *= row->simulated;
    row->measured = (struct estimate){row->measured.value / whole, row->measured.low / whole,
                                      row->measured.high / whole};
}

static void make_measured_only(struct comparison_row *row) {
    free(row->reason);
    free(row->effect);
    row->effect = NULL;
    row->reason = string_copy("it is not in the simulation");
    row->verdict = VERDICT_MEASURED_ONLY;
    row->simulated = row->adjusted = row->tolerance = NAN;
}

// False if the row is to go.
static bool review_row(const struct import *import, size_t number, struct comparison_row *row) {
    const struct sampled_event *judged = &import->judged.sampled.items[number];
    const double *shares = import->shares[number];
    bool by_share = !import->script->measurement.sampled.items[number].events;
    if (!row->metric || row->is_share)
        return true;
    if (row->place == PLACE_LINE &&
        shares[FIT_FUNCTION] > shares[FIT_LINE] + shares[FIT_INSTRUCTION])
        return false;
    double unplaced =
        (double)judged->events * (shares[FIT_NONE] + shares[FIT_OTHER_MODULE] +
                                  (row->place == PLACE_LINE ? shares[FIT_FUNCTION] : 0));
    struct estimate widest = row->measured;
    widest.high += unplaced;
    widest.low -= by_share ? unplaced : 0;
    if (judge(row->simulated, widest, row->tolerance) != VERDICT_DIVERGES)
        judge_doubt(row, "samples that match no simulated code could close the gap");
    if (row->place == PLACE_LINE && judged->precision < 2 && shares[FIT_LINE] >= negligible)
        judge_doubt(row, "skid cannot be traced back from lines alone");
    if (is_one_kind_of_core(&import->judged, judged->name))
        judge_doubt(row, "this event is of one kind of core only; pin the program to that kind");
    if (by_share)
        turn_into_shares(row, (double)judged->events);
    if (row->place == PLACE_FUNCTION && !map_get(&import->simulated_names, hash_text(row->name)))
        make_measured_only(row);
    return true;
}

static void review_rows(const struct import *import, struct comparison *rows,
                        struct comparison *comparison) {
    struct comparison dropped = {0};
    vector_each (row, &rows->rows) {
        size_t number = 0;
        while (strcmp(import->judged.sampled.items[number].name, row->event) != 0)
            number++;
        struct comparison *target = review_row(import, number, row) ? comparison : &dropped;
        vector_push(&target->rows, *row);
    }
    vector_free(&rows->rows);
    comparison_free(&dropped);
}

void compare_script(struct profile *profile, struct perf_script *script, const struct cpu *cpu,
                    struct comparison *comparison, struct script_notes *notes) {
    struct import import = {profile, script, cpu, .notes = notes};
    vector_each (site, &profile->sites)
        if (site->address)
            map_set(&import.simulated_names,
                    hash_text(profile_name(profile, profile_function_of(profile, site)->name)), 1);
    script_fit_events(script, NULL, notes);
    import.sites = script_sites_find(profile, script, notes);
    script_fit_accesses(script, profile, import.sites);
    for (size_t i = 0; i < script->measurement.sampled.count; i++) {
        prepare_event(&import, i);
        note_gaps(&import, i);
    }
    struct comparison rows = {0};
    profile_drop_samples(profile);
    profile_add_script_samples(profile, &import.judged, import.sites);
    compare_samples(&(struct sides){profile, &(struct what_if){0}, &import.judged, cpu}, &rows);
    review_rows(&import, &rows, comparison);
    profile_drop_samples(profile);
    profile_add_script_samples(profile, &script->measurement, import.sites);
    script_keep_totals_only(script);
    measurement_free(&import.judged);
    map_free(&import.simulated_names);
    free(import.sites);
}
