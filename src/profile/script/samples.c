#include "profile/script/samples.h"

#include "base/text.h"

static bool is_wanted(const struct sampled_event *event, const char *wanted) {
    return wanted && strncasecmp(wanted, "samples.", 8) == 0 &&
           strcasecmp(wanted + 8, event->name) == 0;
}

// How many events come before this one in their claim to a quantity of their own.
static size_t rank_of(const struct measurement *measurement, const struct sampled_event *event,
                      const char *wanted) {
    size_t rank = 0;
    vector_each (other, &measurement->sampled)
        rank += is_wanted(other, wanted) || other->samples > event->samples ||
                (other->samples == event->samples && other < event);
    return is_wanted(event, wanted) ? 0 : rank;
}

static void move_event(struct perf_script *script, size_t from, size_t to) {
    struct sampled_event *events = script->measurement.sampled.items;
    events[to] = events[from];
    script->periods.items[to] = script->periods.items[from];
}

static void merge_event(struct sampled_event *others, struct sampled_event *event) {
    vector_each (stack, &event->stacks)
        vector_push(&others->stacks, *stack);
    others->samples += event->samples;
    event->stacks.count = 0;
    sampled_event_free(event);
}

static void renumber_threads(struct perf_script *script, const size_t *numbers) {
    vector_each (thread, &script->threads) {
        uint64_t samples[MAX_SAMPLED_EVENTS] = {0};
        for (size_t i = 0; i < thread->samples.count; i++)
            samples[numbers[i]] += thread->samples.items[i];
        vector_reach(&thread->samples, MAX_SAMPLED_EVENTS - 1);
        thread->samples.count = MAX_SAMPLED_EVENTS;
        memcpy(thread->samples.items, samples, sizeof samples);
    }
}

void script_fit_events(struct perf_script *script, const char *wanted, struct script_notes *notes) {
    struct measurement *measurement = &script->measurement;
    size_t count = measurement->sampled.count, last = MAX_SAMPLED_EVENTS - 1, kept = 0;
    if (count <= MAX_SAMPLED_EVENTS)
        return;
    size_t *numbers = memory_new(count, sizeof *numbers);
    for (size_t i = 0; i < count; i++)
        numbers[i] =
            kept < last && rank_of(measurement, &measurement->sampled.items[i], wanted) < last
                ? kept++
                : last;
    struct sampled_event others = {.name = string_copy("others"), .evidence = EVIDENCE_IMPORTED};
    for (size_t i = 0; i < count; i++) {
        if (numbers[i] < last) {
            move_event(script, i, numbers[i]);
        } else {
            merge_event(&others, &measurement->sampled.items[i]);
            vector_free(&script->periods.items[i].of_accesses);
        }
    }
    measurement->sampled.items[last] = others;
    script->periods.items[last] = (struct script_periods){0};
    measurement->sampled.count = script->periods.count = MAX_SAMPLED_EVENTS;
    renumber_threads(script, numbers);
    free(numbers);
    script_note(notes,
                "the %zu events with the fewest samples, %s in all, are added up as "
                "samples.others; 'report --sort samples.EVENT' keeps one apart",
                count - last, text_count(others.samples).text);
}

// An address at run time tells where the variables of its module were, but only in the same build.
// Code that is loaded where its file says needs none.
void script_fit_accesses(struct perf_script *script, const struct profile *profile,
                         const struct script_site *sites) {
    vector_each (event, &script->measurement.sampled) {
        vector_each (access, &event->accesses) {
            struct script_site found = sites[access->place.offset];
            const struct profile_site *site = &profile->sites.items[found.site];
            uint64_t known = profile_site_run_address(profile, site);
            bool is_relocated = known != site->address;
            if (!found.same_build)
                access->instruction = 0;
            else if (profile->simulated && !is_relocated)
                access->instruction = known;
            event->fixed_addresses |= known && is_relocated && known == access->instruction;
        }
    }
}

void profile_drop_samples(struct profile *profile) {
    if (!profile->sampled.count)
        return;
    struct tally_store kept = {0};
    for (uint32_t tally = 1; tally < tally_store_count(&profile->tallies); tally++) {
        struct counts counts = {{0}};
        tally_add_to(&profile->tallies, tally, &counts);
        memset(counts.of + QUANTITY_FIRST_SAMPLED, 0, MAX_SAMPLED_EVENTS * sizeof *counts.of);
        tally_append(&kept, &counts);
    }
    tally_store_free(&profile->tallies);
    profile->tallies = kept;
    for (size_t i = 0; i < profile->sampled.count; i++) {
        profile->has[QUANTITY_FIRST_SAMPLED + i] = profile->sampled_by_data[i] = false;
        profile->totals.of[QUANTITY_FIRST_SAMPLED + i] = 0;
        free(profile->sampled.items[i]);
        free(profile->placed[i]);
        profile->placed[i] = NULL;
    }
    profile->sampled.count = 0;
}

void script_keep_totals_only(struct perf_script *script) {
    vector_each (event, &script->measurement.sampled) {
        vector_each (stack, &event->stacks)
            free(stack->frames);
        vector_free(&event->stacks);
        vector_free(&event->accesses);
    }
}

static void add_threads(struct profile *profile, const struct perf_script *script) {
    vector_each (thread, &script->threads) {
        struct counts counts = {{0}};
        for (size_t i = 0; i < thread->samples.count; i++)
            counts.of[QUANTITY_FIRST_SAMPLED + i] = thread->samples.items[i];
        const char *command = thread->command ? script_name(script, thread->command) : "[unknown]";
        char *name =
            thread->id ? string_format("%s %d", command, (int)thread->id) : string_copy(command);
        vector_push(&profile->threads,
                    (struct profile_thread){thread->process,
                                            tally_intern(&profile->tallies, &counts),
                                            .name = profile_intern(profile, name)});
        free(name);
    }
}

struct profile *profile_from_script(struct perf_script *script, const char *wanted,
                                    struct script_notes *notes) {
    struct profile *profile = profile_new();
    script_fit_events(script, wanted, notes);
    struct script_site *sites = script_sites_find(profile, script, notes);
    script_fit_accesses(script, profile, sites);
    profile_add_script_samples(profile, &script->measurement, sites);
    add_threads(profile, script);
    script_keep_totals_only(script);
    free(sites);
    return profile;
}
