#include "tries/hot_fields.h"

#include "profile/findings/writing.h"
#include "tries/struct_layout.h"
#include "tries/typed_uses.h"

enum {
    COLDEST_PART = 8,      // of the hottest field's accesses
    SMALLEST_SITE = 20000, // as a part of all accesses
};

static uint64_t accesses_in(const struct metrics *metrics) {
    return metrics->count[METRIC_LOADS] + metrics->count[METRIC_STORES];
}

// How often each field was used: the bytes that were accessed in it, over its size.
static uint64_t *count_accesses(struct layout_survey *survey, const struct data_type *type) {
    const struct sim_result *result = survey->result;
    uint64_t *counts = memory_new(type->fields.count + 1, sizeof *counts);
    for (size_t i = 0; i < result->site_count; i++) {
        struct stream_site site;
        struct metrics metrics;
        sim_result_site(result, i, &site, &metrics);
        if (accesses_in(&metrics) <= accesses_in(&result->totals) / SMALLEST_SITE)
            continue;
        struct surveyed_module module = survey_module(survey, site.module);
        struct field_path path;
        uint64_t address;
        uint32_t size;
        if (!module.types || !image_address_of(module.image, site.offset, &address) ||
            !types_of_access(module.types, address, &path, &size))
            continue;
        const struct field_step *step = step_through(&path, type);
        for (size_t n = 0; step && n < type->fields.count; n++) {
            const struct data_field *field = &type->fields.items[n];
            uint64_t start = field->offset > step->offset ? field->offset : step->offset;
            uint64_t end = field->offset + field->size;
            end = end < step->offset + size ? end : step->offset + size;
            if (start < end)
                counts[n] += accesses_in(&metrics) * (end - start) / field->size;
        }
    }
    return counts;
}

static int most_aligned_first(const void *left, const void *right) {
    const struct data_field *a = left, *b = right;
    if (a->alignment != b->alignment)
        return a->alignment > b->alignment ? -1 : 1;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

bool hot_fields_find(struct hot_fields *hot, struct layout_survey *survey,
                     const struct data_type *type) {
    if (!struct_layout_check(type, &(struct error){0}))
        return false;
    uint64_t *counts = count_accesses(survey, type), most = 0;
    for (size_t i = 0; i < type->fields.count; i++)
        most = counts[i] > most ? counts[i] : most;
    VECTOR(struct data_field) fields = {0};
    size_t fixed = struct_fixed_fields(type);
    uint64_t end = 0; // of the previous hot field
    *hot = (struct hot_fields){0};
    for (size_t i = 0; i < type->fields.count; i++) {
        const struct data_field *field = &type->fields.items[i];
        if (counts[i] <= most / COLDEST_PART)
            continue;
        hot->has_gaps |= i >= fixed && end && field->offset > end;
        end = field->offset + field->size;
        if (i >= fixed)
            vector_push(&fields, *field);
    }
    free(counts);
    if (!fields.count)
        return false;
    hot->leaves_others = fields.count < type->fields.count;
    vector_sort(&fields, most_aligned_first);
    struct draft draft;
    draft_begin(&draft);
    vector_each (field, &fields)
        fprintf(draft.out, "%s%s", field == fields.items ? "" : ",", field->name);
    fclose(draft.out);
    hot->list = draft.text;
    vector_free(&fields);
    return true;
}
