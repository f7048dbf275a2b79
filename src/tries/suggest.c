#include "tries/suggest.h"

#include "profile/findings/diagnosis.h"
#include "profile/findings/findings.h"
#include "tries/hot_fields.h"

#include <inttypes.h>

enum {
    MOST_SUGGESTIONS = 3, // each costs a simulation
    SMALLEST_SHARE = 10,  // of a cause's misses for an object, and of the TLB's for a cause
};

struct adviser {
    struct changes *changes;
    size_t limit; // of their count
    struct typed_uses *uses;
    const struct profile *profile;
    uint64_t line;
};

// Frees the spelling.
static void suggest(struct adviser *adviser, char *spelling) {
    if (spelling && adviser->changes->all.count < adviser->limit)
        changes_add(adviser->changes, spelling, &(struct error){0});
    free(spelling);
}

static void suggest_padding(struct adviser *adviser, const struct profile_object *object,
                            uint64_t row, uint64_t extra) {
    if (row && row <= object->size)
        suggest(adviser, string_format("pad:%s=%" PRIu64 "+%" PRIu64,
                                       profile_name(adviser->profile, object->name), row, extra));
}

static struct array_type type_of(struct adviser *adviser, const struct profile_object *object) {
    return survey_array_type(adviser->uses->survey,
                             survey_object_named(adviser->uses->survey, object->name));
}

// The least distance between the busiest bytes of two threads in a falsely shared line: the size of
// an element, if each has its own. It is the object's size if they use different blocks.
static uint64_t distance_of_sharers(const struct profile *profile,
                                    const struct profile_object *object) {
    uint64_t least = 0;
    const struct profile_sharer *end = profile->sharers.items + profile->sharers.count;
    vector_each (one, &profile->sharers) {
        if (&profile->objects.items[one->object] != object ||
            !profile->shared_lines.items[one->shared_line].falsely)
            continue;
        least = least ? least : object->size;
        for (const struct profile_sharer *other = one + 1;
             other < end && other->shared_line == one->shared_line; other++) {
            uint64_t distance = one->offset > other->offset ? one->offset - other->offset
                                                            : other->offset - one->offset;
            if (other->object == one->object && distance && distance < least)
                least = distance;
        }
    }
    return least;
}

static void separate_threads(struct adviser *adviser, const struct profile_object *object) {
    uint64_t row = distance_of_sharers(adviser->profile, object);
    if (!row)
        return;
    uint64_t element = type_of(adviser, object).element;
    if (element && element < object->size && row < object->size)
        row = element;
    suggest_padding(adviser, object, row, adviser->line - row % adviser->line);
}

static void spread_over_sets(struct adviser *adviser, const struct miss_cause *cause,
                             const struct access_point *point) {
    const struct profile_object *object = point->object;
    struct array_type type = type_of(adviser, object);
    uint64_t row = type.row * type.element;
    if (!row && cause->pattern != PATTERN_ALIGNED && point->stride && stride_fits_rows(point))
        row = point->stride < object->size ? point->stride : object->size;
    if (!row && object->kind == DATA_HEAP && object->blocks > 1)
        row = object->size;
    suggest_padding(adviser, object, row, adviser->line);
}

static void gather_hot_fields(struct adviser *adviser, const struct profile_object *object) {
    const struct data_type *type = typed_uses_main_type(adviser->uses, object->name);
    struct hot_fields hot;
    if (!type || !hot_fields_find(&hot, adviser->uses->survey, type))
        return;
    if (hot.leaves_others && object->size / type->size > 1)
        suggest(adviser, string_format("split:%s=%s", type->name, hot.list));
    if (hot.has_gaps)
        suggest(adviser, string_format("reorder:%s=%s", type->name, hot.list));
    free(hot.list);
}

// Many blocks would move to a pool without their headers, which then miss as well.
static bool outruns_tlb(const struct profile *profile, const struct miss_cause *cause,
                        const struct profile_object *object) {
    const struct machine *machine = &profile->machine;
    return cause->tlb_misses > profile->totals.of[DTLB_MISSES] / SMALLEST_SHARE &&
           !machine->splits_huge && object->blocks < MANY_BLOCKS &&
           object->size * object->blocks > machine->tlbs[LEVEL_DTLB].entries * machine->page;
}

static void cure(struct adviser *adviser, const struct miss_cause *cause) {
    uint64_t conflicts = 0;
    for (enum cache_level level = 0; level < CACHE_LEVELS; level++)
        conflicts += cause->conflicts[level];
    vector_each (each, &cause->points) {
        const struct access_point *point = *each;
        if (each != cause->points.items && point->misses < cause->misses / SMALLEST_SHARE)
            continue;
        if (conflicts)
            spread_over_sets(adviser, cause, point);
        if (cause->pattern != PATTERN_COLUMNS &&
            wastes_lines(point->used_bytes, point->fetched_bytes))
            gather_hot_fields(adviser, point->object);
        if (outruns_tlb(adviser->profile, cause, point->object))
            suggest(adviser,
                    string_format("huge:%s", profile_name(adviser->profile, point->object->name)));
    }
}

void suggest_changes(struct changes *changes, struct typed_uses *uses) {
    const struct profile *profile = uses->survey->profile;
    struct findings findings;
    findings_build(&findings, profile);
    struct miss_causes causes;
    causes_build(&causes, profile);
    struct adviser adviser = {changes, changes->all.count + MOST_SUGGESTIONS, uses, profile,
                              profile->machine.caches[causes.points.level].line};
    vector_each (finding, &findings.all) {
        const struct profile_object *object = finding->object;
        if (!object || finding->harmless ||
            (object->kind != DATA_VARIABLE && object->kind != DATA_HEAP))
            continue;
        separate_threads(&adviser, object);
        vector_each (cause, &causes.all)
            if (cause->points.items[0]->object == object)
                cure(&adviser, cause);
    }
    causes_free(&causes);
    findings_free(&findings);
}
