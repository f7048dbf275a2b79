#include "tries/typed_uses.h"

#include "profile/findings/writing.h"

#include <string.h>

enum {
    SMALLEST_PART = 50,  // of the misses, for evidence to count
    LARGEST_COOKIE = 16, // that new[] puts before an array
    MOST_NAMED = 3,
};

// Those of one object.
struct use_run {
    const struct typed_use *first, *end;
    const struct sim_object *object;
    uint64_t misses, misses_of_type;
};

static bool find_path(struct layout_survey *survey, const struct sim_data_row *row,
                      const struct sim_object *object, struct field_path *path) {
    uint64_t address;
    if (survey_variable_address(survey, object, &address)) {
        struct types *types = survey_module(survey, object->module).types;
        return types && types_of_variable(types, address + row->first_offset, path);
    }
    struct stream_site site;
    sim_result_site(survey->result, row->site, &site, &(struct metrics){{0}});
    struct surveyed_module module = survey_module(survey, site.module);
    return module.types && image_address_of(module.image, site.offset, &address) &&
           types_of_access(module.types, address, path, &(uint32_t){0});
}

static int by_whole(const void *left, const void *right) {
    const struct typed_use *a = left, *b = right;
    if (a->whole != b->whole)
        return a->whole < b->whole ? -1 : 1;
    return (a->object > b->object) - (a->object < b->object);
}

static void fill(struct typed_uses *uses) {
    const struct sim_result *result = uses->survey->result;
    enum metric metric = METRIC_CACHE(machine_first_data_level(&result->machine), CACHE_MISSES);
    if (uses->filled)
        return;
    uses->filled = true;
    vector_each (row, &result->data_rows) {
        uint32_t whole = sim_result_whole(result, row->object);
        const struct sim_object *object = &result->objects.items[whole];
        struct metrics counts;
        sim_result_counts(result, row->counts, &counts);
        if (whole < SIM_FIRST_OBJECT || object->kind > OBJECT_HEAP || !counts.count[metric])
            continue;
        struct field_path path;
        bool typed = find_path(uses->survey, row, object, &path) && path.count;
        vector_push(&uses->all,
                    (struct typed_use){row->object, whole, row->first_offset, counts.count[metric],
                                       typed ? memory_copy(&path, 1, sizeof path) : NULL});
    }
    vector_sort(&uses->all, by_whole);
}

void typed_uses_free(struct typed_uses *uses) {
    vector_each (use, &uses->all)
        free(use->path);
    vector_free(&uses->all);
}

const struct field_step *step_through(const struct field_path *path, const struct data_type *type) {
    for (unsigned i = 0; path && i < path->count; i++) {
        const struct data_type *each = path->steps[i].type;
        if (each == type || (each->size == type->size && each->name && type->name &&
                             each->line == type->line && strcmp(each->name, type->name) == 0))
            return &path->steps[i];
    }
    return NULL;
}

const struct data_type *typed_uses_main_type(struct typed_uses *uses, uint32_t name) {
    fill(uses);
    uint64_t misses = 0;
    vector_each (use, &uses->all)
        misses += uses->survey->names[use->whole] == name ? use->misses : 0;
    const struct data_type *largest = NULL;
    vector_each (use, &uses->all) {
        if (!use->path || uses->survey->names[use->whole] != name ||
            use->misses <= misses / SMALLEST_PART)
            continue;
        const struct data_type *type = field_path_subject(use->path)->type;
        if (type->name && !data_type_is_standard(type) &&
            type->size > (largest ? largest->size : 0))
            largest = type;
    }
    return largest;
}

// Where a `type` started in the block, by the use that missed most. An index into an array is not
// known, so a field that may hold one tells nothing.
static uint64_t start_of_struct(const struct use_run *run, const struct data_type *type) {
    uint64_t start = 0, most = 0;
    for (const struct typed_use *use = run->first; use < run->end; use++) {
        const struct field_step *step = step_through(use->path, type), *last = step;
        bool is_exact = step && step->offset <= use->offset && use->misses > most;
        for (; is_exact && last < use->path->steps + use->path->count; last++)
            is_exact = last->field->type->kind != TYPE_ARRAY;
        if (is_exact) {
            start = use->offset - step->offset;
            most = use->misses;
        }
    }
    return start;
}

static bool is_in_field(const struct field_step *step, uint64_t offset) {
    return offset - step->field->offset < step->field->size;
}

// Whether the use is what it would be if the object were as the key says.
static bool agrees(const struct typed_use *use, const struct data_type *type,
                   const struct object_key *key) {
    const struct field_step *step = step_through(use->path, type);
    uint64_t offset = use->offset - key->header;
    if (key->node_size)
        return !step || is_in_field(step, offset);
    if (!use->path || use->offset < key->header)
        return !step;
    offset %= type->size;
    if (!step) {
        const struct field_step *inner = use->path->steps;
        return data_type_holds(type, (int64_t)(offset - inner->offset), inner->type);
    }
    for (const struct field_step *outer = use->path->steps; outer < step; outer++)
        if (outer->field->size != outer->type->size)
            return false;
    return is_in_field(step, offset);
}

// The misses that speak against the key. Those of a chain of calls that never shows the type do, as
// one wrapper of malloc may serve many types.
static uint64_t doubts(const struct use_run *run, const struct data_type *type,
                       const struct object_key *key) {
    uint64_t misses = 0, of_chain = 0;
    bool chain_has_type = false;
    for (const struct typed_use *use = run->first; use < run->end; use++) {
        misses += agrees(use, type, key) ? 0 : use->misses;
        of_chain += use->misses;
        chain_has_type |= step_through(use->path, type) != NULL;
        if (use + 1 == run->end || use[1].object != use->object) {
            misses += chain_has_type ? 0 : of_chain;
            of_chain = 0;
            chain_has_type = false;
        }
    }
    return misses;
}

// As one struct in each block, among other things as in the node of a map; or else as an array.
static bool place_structs(const struct use_run *run, const struct data_type *type,
                          struct object_key *key) {
    uint64_t start = start_of_struct(run, type), size = run->object->size;
    key->header = start;
    key->node_size = size;
    if (start < size && (size - start) / type->size == 1 &&
        (run->object->blocks > 1 || start < type->size) &&
        (start % type->size || size < 2 * type->size) &&
        doubts(run, type, key) <= run->misses / SMALLEST_PART)
        return true;
    key->header = start % type->size;
    key->node_size = 0;
    return key->header <= LARGEST_COOKIE && size > key->header &&
           (size - key->header) % type->size == 0 &&
           doubts(run, type, key) <= run->misses / SMALLEST_PART;
}

static struct use_run run_at(const struct typed_uses *uses, const struct typed_use *first,
                             const struct data_type *type) {
    struct use_run run = {first, first,
                          .object = &uses->survey->result->objects.items[first->whole]};
    for (; run.end < uses->all.items + uses->all.count && run.end->whole == first->whole;
         run.end++) {
        run.misses += run.end->misses;
        run.misses_of_type += step_through(run.end->path, type) ? run.end->misses : 0;
    }
    return run;
}

static bool add_holders(const struct typed_uses *uses, const struct data_type *type,
                        bool only_arrays, struct relayout *relayout, FILE *names,
                        struct error *error) {
    const struct layout_survey *survey = uses->survey;
    uint64_t misses = 0;
    vector_each (use, &uses->all)
        misses += step_through(use->path, type) ? use->misses : 0;
    for (size_t i = 0; i < uses->all.count;) {
        struct use_run run = run_at(uses, &uses->all.items[i], type);
        i += (size_t)(run.end - run.first);
        if (!run.misses_of_type)
            continue;
        struct object_key key = survey_key(survey, run.first->whole);
        const char *name = profile_name(survey->profile, survey->names[run.first->whole]);
        bool placed = place_structs(&run, type, &key);
        if (placed && !(only_arrays && key.node_size)) {
            if (relayout->objects.count <= MOST_NAMED)
                fprintf(names, "%s%s", relayout->objects.count ? ", " : "",
                        relayout->objects.count < MOST_NAMED ? name : "...");
            vector_push(&relayout->objects, key);
        } else if (run.misses_of_type > misses / SMALLEST_PART) {
            return error_set(error,
                             placed
                                 ? "'%s' holds single structs, and only an array of %s can be "
                                   "split; try reorder"
                                 : "'%s' is neither an array of %s nor one in each block, so the "
                                   "change cannot be modelled",
                             name, type->name);
        }
    }
    return relayout->objects.count ||
           error_set(
               error,
               "no variable or heap block that misses is known to hold the type %s; 'report --by "
               "field' lists the types that were found",
               type->name);
}

bool typed_uses_find_holders(struct typed_uses *uses, const struct data_type *type,
                             bool only_arrays, struct relayout *relayout, char **names,
                             struct error *error) {
    fill(uses);
    struct draft draft;
    draft_begin(&draft);
    bool found = add_holders(uses, type, only_arrays, relayout, draft.out, error);
    fclose(draft.out);
    *names = draft.text;
    return found;
}
