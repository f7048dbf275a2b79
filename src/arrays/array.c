#include "arrays/array.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum {
    GAP = 64 << 10,   // this much that is untouched parts two arrays of a trace without objects
    LEAST_SHARE = 20, // by default, an array needs this fraction of the first one's misses
};

bool array_is_range(const char *text) {
    const char *sign = text + strspn(text, "0123456789abcdefABCDEFxXkKmMgG");
    return isdigit((unsigned char)*text) && (!*sign || *sign == '+' || strncmp(sign, "..", 2) == 0);
}

bool array_parse_range(const char *text, struct census_range *range, struct error *error) {
    size_t length = strcspn(text, "+.");
    if (!text[length])
        return error_set(error, "give the end of the range too, as in %.20s+4K", text);
    char *start = string_format("%.*s", (int)length, text);
    bool has_size = text[length] == '+';
    uint64_t second;
    bool parsed = number_parse_size(start, &range->start, error) &&
                  number_parse_size(text + length + (has_size ? 1 : 2), &second, error);
    free(start);
    if (!parsed)
        return error_prefix(error, "in the range %.60s", text);
    uint64_t end = has_size ? range->start + second : second;
    range->size = end - range->start;
    return end > range->start ||
           error_set(error, "the range %.60s is empty, or passes the last address", text);
}

static void array_free(struct mapped_array *array) {
    free(array->name);
    vector_free(&array->parts);
}

void arrays_free(array_list *arrays) {
    vector_each (array, arrays)
        array_free(array);
    vector_free(arrays);
}

static void add_block(struct mapped_array *array, const struct census_block *block) {
    if (!array->parts.count) {
        array->object = block->object;
        array->start = block->start;
    }
    vector_push(&array->parts, (struct array_part){block->offset, block->size});
    array->accesses += block->accesses;
    array->misses += block->misses;
}

struct runs {
    array_list *arrays;
    uint64_t bin_size;
};

static void extend_run(void *context, uint64_t address, const struct bin *bin) {
    struct runs *runs = context;
    struct mapped_array *last =
        runs->arrays->count ? &runs->arrays->items[runs->arrays->count - 1] : NULL;
    if (!last || address - last->start >= last->parts.items->size + GAP + runs->bin_size) {
        last = vector_push(runs->arrays,
                           (struct mapped_array){.name = string_format("0x%" PRIx64, address)});
        add_block(last, &(struct census_block){SIM_OBJECT_UNKNOWN, address, .offset = address});
    }
    uint64_t size = address - last->start + bin->widest;
    if (size > last->parts.items->size)
        last->parts.items->size = size;
    last->accesses += bin->accesses;
    last->misses += bin->misses;
}

static int by_object_and_size(const void *left, const void *right) {
    const struct census_block *a = left, *b = right;
    if (a->object != b->object)
        return a->object < b->object ? -1 : 1;
    if (a->size != b->size)
        return a->size < b->size ? -1 : 1;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

static void add_objects(const struct census *census, array_list *arrays) {
    VECTOR(struct census_block) blocks = {0};
    for (size_t i = 1 + census->range_count; i < census->blocks.count; i++)
        if (census->blocks.items[i].accesses)
            vector_push(&blocks, census->blocks.items[i]);
    vector_sort(&blocks, by_object_and_size);
    for (size_t first = 0, end = 0; first < blocks.count; first = end) {
        const struct census_block *block = &blocks.items[first];
        while (end < blocks.count && blocks.items[end].object == block->object &&
               blocks.items[end].size == block->size)
            end++;
        bool joined = end - first >= ARRAY_LEAST_ROWS &&
                      census->named->objects.items[block->object].kind == OBJECT_HEAP;
        for (size_t i = first; i < end; i++) {
            if (i == first || !joined)
                vector_push(arrays, (struct mapped_array){0});
            add_block(&arrays->items[arrays->count - 1], &blocks.items[i]);
        }
    }
    vector_free(&blocks);
}

static void name_objects(struct census *census, array_list *arrays) {
    bool *needed = memory_new(census->named->objects.count, sizeof *needed);
    vector_each (array, arrays)
        needed[array->object] = !array->name;
    struct profile *profile = census->simulation.profile;
    uint32_t *names =
        profile_name_objects(profile, census->named, &census->simulation.naming, needed);
    vector_each (array, arrays)
        if (!array->name)
            array->name = string_copy(profile_name(profile, names[array->object]));
    free(names);
    free(needed);
}

// The objects are numbered as they appeared, and an object's blocks lie in that order.
static int by_appearance(const void *left, const void *right) {
    const struct mapped_array *a = left, *b = right;
    if (a->object != b->object)
        return a->object < b->object ? -1 : 1;
    uint64_t one = a->parts.items->offset, other = b->parts.items->offset;
    return (one > other) - (one < other);
}

static int by_misses(const void *left, const void *right) {
    const struct mapped_array *a = left, *b = right;
    if (a->misses != b->misses)
        return a->misses > b->misses ? -1 : 1;
    if (a->accesses != b->accesses)
        return a->accesses > b->accesses ? -1 : 1;
    return by_appearance(a, b);
}

static int by_choice(const void *left, const void *right) {
    const struct mapped_array *a = left, *b = right;
    if (a->wanted != b->wanted)
        return a->wanted < b->wanted ? -1 : 1;
    return strverscmp(a->name, b->name) ?: by_appearance(a, b);
}

// A variable needs no scopes, nor the number that a compiler gives a function's own; a mapped file
// needs no folder.
static bool is_called(const struct mapped_array *array, const char *wanted) {
    size_t length = strlen(wanted);
    for (const char *at = array->name; (at = strstr(at, wanted)) && *at; at++) {
        const char *rest = at + length;
        bool starts = at == array->name || at[-1] == '/' || (at - array->name > 1 && at[-2] == ':');
        if (starts && (!*rest || (*rest == '.' && !rest[1 + strspn(rest + 1, "0123456789")])))
            return true;
    }
    return false;
}

static void take(const struct mapped_array *array, size_t wanted, array_list *chosen) {
    struct mapped_array *copy = vector_push(chosen, *array);
    copy->name = string_copy(array->name);
    copy->parts.items =
        memory_copy(array->parts.items, array->parts.count, sizeof *array->parts.items);
    copy->parts.capacity = copy->parts.count;
    copy->wanted = wanted;
}

// A program's or library's own file is mostly the loader's tables, and the stack mostly scalars.
static bool is_shown_by_default(const struct census *census, const struct mapped_array *array,
                                bool first) {
    const struct sim_object *object = &census->named->objects.items[array->object];
    for (uint32_t module = 0; module < census->named->modules.count; module++) {
        const char *path = census->named->modules.items[module];
        bool owns = object->kind == OBJECT_HEAP
                        ? object->site.module == module
                        : object->kind == OBJECT_VARIABLE && object->module == module;
        if (array->object != SIM_OBJECT_UNKNOWN && path &&
            (object->kind == OBJECT_FILE ? strcmp(path, object->name) == 0
                                         : owns && path_is_loader(path)))
            return false;
    }
    return first || object->kind != OBJECT_STACK;
}

// Those that miss most: of all, or of those that have the name. Gives their number.
static size_t take_first(const struct census *census, const array_list *all, const char *name,
                         size_t wanted, size_t most, array_list *chosen) {
    size_t count = 0;
    uint64_t top = 0;
    vector_each (array, all) {
        if (name ? !is_called(array, name) : !is_shown_by_default(census, array, !count))
            continue;
        if (count == most || array->misses < top / LEAST_SHARE)
            break;
        top = count++ ? top : array->misses;
        take(array, wanted, chosen);
    }
    return count;
}

// As in "m.c:12 #1" and "m.c:12 #2". Those of one name are neighbours.
static void number_namesakes(array_list *arrays) {
    for (size_t first = 0, end = 0; first < arrays->count; first = end) {
        while (end < arrays->count &&
               strcmp(arrays->items[end].name, arrays->items[first].name) == 0)
            end++;
        for (size_t i = first; end - first > 1 && i < end; i++) {
            char *name = arrays->items[i].name;
            arrays->items[i].name = string_format("%s #%zu", name, i - first + 1);
            free(name);
        }
    }
}

static bool explain_absence(const array_list *all, const char *name, struct error *error) {
    char list[512] = "";
    for (size_t i = 0; i < all->count && i < ARRAYS_MAX; i++)
        snprintf(list + strlen(list), sizeof list - strlen(list), "%s%.60s",
                 i ? ", " : "; the most misses are in ", all->items[i].name);
    bool nameless = all->count && all->items->object == SIM_OBJECT_UNKNOWN;
    return error_set(error, "no load or store was counted in '%.100s'%s%s", name, list,
                     nameless ? ", which have no names: give a range, as in 0x1000+4K" : "");
}

bool arrays_choose(struct census *census, char *const *names, size_t name_count, array_list *chosen,
                   struct error *error) {
    array_list all = {0};
    const struct histogram *addresses = &census->objects.items[SIM_OBJECT_UNKNOWN].histogram;
    histogram_visit(addresses, extend_run, &(struct runs){&all, UINT64_C(1) << addresses->shift});
    add_objects(census, &all);
    name_objects(census, &all);
    vector_sort(&all, by_misses);

    *chosen = (array_list){0};
    bool found = name_count || take_first(census, &all, NULL, 0, ARRAYS_BY_DEFAULT, chosen) ||
                 error_set(error, "no load or store was counted in any array");
    const struct census_block *range = &census->blocks.items[1];
    for (size_t i = 0; found && i < name_count; i++) {
        size_t room = ARRAYS_MAX - chosen->count - (name_count - 1 - i);
        if (!array_is_range(names[i]))
            found = take_first(census, &all, names[i], i, room, chosen);
        else if ((found = range->accesses))
            add_block(
                vector_push(chosen, (struct mapped_array){string_copy(names[i]), .wanted = i}),
                range++);
        if (!found)
            explain_absence(&all, names[i], error);
    }
    arrays_free(&all);
    vector_sort(chosen, by_choice);
    number_namesakes(chosen);
    if (!found)
        arrays_free(chosen);
    return found;
}
