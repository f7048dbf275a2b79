// Cache lines that threads take from each other.
#include "base/text.h"
#include "profile/findings/writing.h"

#include <inttypes.h>

enum {
    MOST_THREADS_NAMED = 4,
    SMALLEST_TRUE_SHARE = 100, // of all loads and stores; some true sharing is in every program
};

// Lines with the same verdict on the same object make one finding.
struct group {
    uint32_t first_line, object;
    bool falsely;
    size_t line_count;
    uint64_t accesses, invalidations;
};

static void write_sharer(FILE *out, const struct profile *profile, const struct group *group,
                         const struct profile_sharer *sharer) {
    const struct profile_object *object = &profile->objects.items[sharer->object];
    fprintf(out, "thread %u %s", sharer->thread, sharer->stores ? "writes" : "reads");
    if (object->kind != DATA_UNKNOWN)
        fprintf(out, " offset %" PRIu64, sharer->offset);
    if (sharer->object != group->object) {
        fputs(" of ", out);
        write_object(out, profile, object);
    }
    fputs(" at ", out);
    write_place(out, profile, &profile->sites.items[sharer->site]);
    fprintf(out, " (%s times)",
            text_count(sharer->stores ? sharer->stores : sharer->accesses).text);
}

// A thread that only sets the line up, or reads the result, is left out.
static void write_sharers(FILE *out, const struct profile *profile, const struct group *group) {
    uint64_t accesses = profile->shared_lines.items[group->first_line].accesses;
    size_t frequent = 0;
    vector_each (sharer, &profile->sharers) {
        if (sharer->shared_line != group->first_line ||
            (sharer->accesses < accesses / 1000 && sharer->accesses < 100))
            continue;
        if (frequent++ < MOST_THREADS_NAMED) {
            fputs(frequent == 1 ? ": " : "; ", out);
            write_sharer(out, profile, group, sharer);
        }
    }
    if (frequent > MOST_THREADS_NAMED)
        fprintf(out, "; and so do %zu more", frequent - MOST_THREADS_NAMED);
}

static void write_group(FILE *out, const struct profile *profile, const struct group *group) {
    fprintf(out, "threads use %s bytes of one line in ", group->falsely ? "different" : "the same");
    write_object(out, profile, &profile->objects.items[group->object]);
    write_sharers(out, profile, group);
    if (group->line_count > 1)
        fprintf(out, ". %s of its lines are shared in this way",
                text_count(group->line_count).text);
    fprintf(out,
            ". The model's interleaving gives %s invalidations, but on real cores each write can "
            "cause one. ",
            text_count(group->invalidations).text);
    if (group->falsely)
        fprintf(out, "Give each thread's data its own line, with alignas(%u) or padding.",
                profile->machine.caches[LEVEL_L1D].line);
    else
        fputs("Padding will not help; let each thread keep its own copy, and combine them.", out);
}

// For each line, its busiest sharer, or NULL.
static const struct profile_sharer **find_busiest(const struct profile *profile) {
    const struct profile_sharer **busiest =
        memory_new(profile->shared_lines.count, sizeof *busiest);
    vector_each (sharer, &profile->sharers)
        if (!busiest[sharer->shared_line] || sharer->stores > busiest[sharer->shared_line]->stores)
            busiest[sharer->shared_line] = sharer;
    return busiest;
}

static void seek(struct findings *findings, const struct profile *profile,
                 const struct profile_sharer **busiest, bool falsely, uint64_t fewest_accesses) {
    VECTOR(struct group) groups = {0};
    struct map by_object = {0};
    for (uint32_t i = 0; i < profile->shared_lines.count; i++) {
        const struct profile_shared_line *line = &profile->shared_lines.items[i];
        if (!busiest[i] || (line->falsely != 0) != falsely)
            continue;
        uint32_t object = busiest[i]->object;
        if (!map_get(&by_object, object)) {
            vector_push(&groups,
                        (struct group){.first_line = i, .object = object, .falsely = falsely});
            map_set(&by_object, object, groups.count);
        }
        struct group *group = vector_reach(&groups, map_get(&by_object, object) - 1);
        group->line_count++;
        group->accesses += line->accesses;
        group->invalidations += line->invalidations;
    }
    size_t reported = 0;
    vector_each (group, &groups) {
        if (group->accesses < fewest_accesses || reported++ >= MOST_OF_A_KIND)
            continue;
        struct draft draft;
        draft_begin(&draft);
        write_group(draft.out, profile, group);
        draft_finish(&draft, findings, falsely ? "False sharing" : "True sharing");
    }
    map_free(&by_object);
    vector_free(&groups);
}

void findings_add_sharing(struct findings *findings, const struct profile *profile) {
    const struct profile_sharer **busiest = find_busiest(profile);
    uint64_t accesses = profile->totals.of[METRIC_LOADS] + profile->totals.of[METRIC_STORES];
    seek(findings, profile, busiest, true, FEWEST_EVENTS);
    seek(findings, profile, busiest, false, FEWEST_EVENTS + accesses / SMALLEST_TRUE_SHARE);
    free(busiest);
}
