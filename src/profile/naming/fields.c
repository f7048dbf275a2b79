#include "profile/naming/fields.h"

#include "symbols/types/types.h"

#include <string.h>

// A system library's debug file is unpacked only for so many misses, and such a part of all.
enum {
    FEWEST_SYSTEM_MISSES = 100000,
    SMALLEST_SYSTEM_PART = 20,
};

// Stands for a type where the evidence disagrees.
static const struct data_type several;

struct field_namer {
    struct profile *profile;
    uint32_t *first_use, *next_use; // by site and by use: an index plus one
    bool *has_field;                // by site
    struct counts unknown;          // what no field has taken

    // Of one module
    uint32_t module;
    struct image *image;
    struct types *types;
    struct map block_types;         // by object or allocation
    struct map first_members, rows; // an index plus one, by type and by name
    VECTOR(struct counts) counts;   // of its rows
};

// NOLINTBEGIN(bugprone-macro-parentheses): `use` is the name being declared
#define each_use(use, namer, site)                                                                 \
    for (const struct profile_use *use = use_at(namer, (namer)->first_use[site]); use;             \
         use = use_at(namer, (namer)->next_use[use - (namer)->profile->uses.items]))

// NOLINTEND(bugprone-macro-parentheses)

static const struct profile_use *use_at(const struct field_namer *namer, uint32_t number) {
    return number ? &namer->profile->uses.items[number - 1] : NULL;
}

static uint32_t kind_of(const struct profile *profile, const struct profile_use *use) {
    return profile->objects.items[use->object].kind;
}

static bool is_in_module(const struct field_namer *namer, uint32_t site) {
    const struct profile *profile = namer->profile;
    return profile_function_of(profile, &profile->sites.items[site])->module == namer->module;
}

static const struct data_type *agreed(const struct data_type *known, const struct data_type *type) {
    return type && (!known || known == type) ? type : &several;
}

static const struct data_type *block_type(const struct field_namer *namer, uint32_t object,
                                          uint32_t allocation) {
    return map_get_pointer(&namer->block_types,
                           (uintptr_t)profile_finest(namer->profile, object, allocation));
}

// A heap object has a type if it is accessed as just one struct that fills its largest block.
static void find_block_types(struct field_namer *namer) {
    const struct profile *profile = namer->profile;
    vector_each (use, &profile->uses) {
        struct field_path path;
        uint32_t size;
        const struct profile_object *object = profile_finest(profile, use->object, use->allocation);
        if (kind_of(profile, use) == DATA_HEAP && is_in_module(namer, use->site) &&
            types_of_access(namer->types, profile->sites.items[use->site].address, &path, &size) &&
            path.steps->type->size == object->size)
            map_set_pointer(
                &namer->block_types, (uintptr_t)object,
                agreed(block_type(namer, use->object, use->allocation), path.steps->type));
    }
}

static bool find_path(struct field_namer *namer, uint32_t site, struct field_path *path) {
    uint64_t address = namer->profile->sites.items[site].address;
    uint32_t size;
    if (types_of_access(namer->types, address, path, &size))
        return true;
    const struct data_type *block = NULL;
    each_use (use, namer, site)
        block = agreed(block, block_type(namer, use->object, use->allocation));
    return block && types_of_access_within(namer->types, address, block, path);
}

static uint32_t first_member_of(struct field_namer *namer, const struct data_type *type) {
    struct profile *profile = namer->profile;
    uint32_t first = (uint32_t)map_get(&namer->first_members, (uintptr_t)type);
    if (first)
        return first;
    first = (uint32_t)profile->members.count;
    map_set(&namer->first_members, (uintptr_t)type, first);
    vector_each (field, &type->fields)
        vector_push(&profile->members,
                    (struct profile_member){(uint32_t)profile->types.count,
                                            profile_intern(profile, field->declaration),
                                            field->offset, field->size});
    struct profile_type row = {.module = namer->module, .line = type->line, .size = type->size};
    row.name = profile_intern(profile, type->name);
    row.file = profile_intern(profile, type->file);
    vector_push(&profile->types, row);
    return first;
}

static uint32_t name_of(struct profile *profile, const struct field_path *path) {
    char *text = field_path_name(path);
    uint32_t name = profile_intern(profile, text);
    free(text);
    return name;
}

static struct counts *counts_of(struct field_namer *namer, const struct field_path *path) {
    const struct field_step *subject = field_path_subject(path);
    struct profile_field row = {.name = name_of(namer->profile, path)};
    row.member = first_member_of(namer, subject->type) +
                 (uint32_t)(subject->field - subject->type->fields.items);
    uint64_t key = (uint64_t)row.name << 32 | row.member;
    if (!map_get(&namer->rows, key)) {
        vector_push(&namer->profile->fields, row);
        map_set(&namer->rows, key, namer->rows.count + 1);
    }
    return vector_reach(&namer->counts, map_get(&namer->rows, key) - 1);
}

// A call or a push that reads a field also writes to the stack, which is no part of the field.
static void add_site(struct field_namer *namer, uint32_t index, const struct field_path *path,
                     bool pushes) {
    const struct profile *profile = namer->profile;
    const struct profile_site *site = &profile->sites.items[index];
    namer->has_field[index] = true;
    struct counts all = {{0}}, own = {{0}}, *sum = counts_of(namer, path);
    tally_add_to(&profile->tallies, site->tally, &all);
    each_use (use, namer, index)
        if (!pushes || kind_of(profile, use) != DATA_STACK)
            tally_add_to(&profile->tallies, use->tally, &own);
    const uint64_t *first = all.of + METRIC_CACHE(LEVEL_L1D, 0);
    uint64_t reads = first[CACHE_READS], writes = pushes ? 0 : first[CACHE_WRITES];
    own.of[METRIC_LOADS] = all.of[METRIC_LOADS];
    own.of[METRIC_STORES] = pushes ? 0 : all.of[METRIC_STORES];
    own.of[METRIC_CACHE(LEVEL_L1D, CACHE_READS)] = reads;
    own.of[METRIC_CACHE(LEVEL_L1D, CACHE_WRITES)] = writes;
    own.of[METRIC_CACHE(LEVEL_L1D, CACHE_ACCESSES)] = reads + writes;
    for (unsigned metric = 0; metric < METRIC_COUNT; metric++) {
        sum->of[metric] += own.of[metric];
        namer->unknown.of[metric] -= own.of[metric];
    }
}

static bool needs_field(const struct field_namer *namer, uint32_t site) {
    const struct profile *profile = namer->profile;
    uint32_t tally = profile->sites.items[site].tally;
    return !namer->has_field[site] && (tally_get(&profile->tallies, tally, METRIC_LOADS) ||
                                       tally_get(&profile->tallies, tally, METRIC_STORES));
}

static void add_own_sites(struct field_namer *namer) {
    const struct profile *profile = namer->profile;
    struct field_path path;
    for (uint32_t i = 0; i < profile->sites.count; i++)
        if (is_in_module(namer, i) && needs_field(namer, i) && find_path(namer, i, &path))
            add_site(namer, i, &path,
                     types_access_pushes(namer->types, profile->sites.items[i].address));
}

static void add_tree_sites(struct field_namer *namer) {
    const struct profile *profile = namer->profile;
    struct image *library = NULL;
    uint32_t module = UINT32_MAX;
    for (uint32_t i = 0; i < profile->sites.count; i++) {
        const struct profile_site *site = &profile->sites.items[i];
        const struct profile_function *function = profile_function_of(profile, site);
        if (!types_is_tree_function(profile_name(profile, function->name)) ||
            !needs_field(namer, i))
            continue;
        if (function->module != module) {
            image_close(library);
            module = function->module;
            library = image_open(profile_module_path(profile, module), &(struct error){0});
        }
        struct field_path path;
        if (library && types_of_tree_access(namer->types, library, site->address, &path))
            add_site(namer, i, &path, false);
    }
    image_close(library);
}

// The address of the one variable in this module that an object can be, or 0.
static uint64_t variable_address(struct field_namer *namer, const struct profile_object *object) {
    const struct profile *profile = namer->profile;
    if (object->kind != DATA_VARIABLE ||
        object->module != profile->modules.items[namer->module].path)
        return 0;
    struct symbol_list list = image_variables(namer->image);
    uint64_t address = 0;
    for (const struct symbol *symbol = list.items; symbol < list.items + list.count; symbol++) {
        char *name = symbol->size == object->size ? symbol_demangle(symbol->name) : NULL;
        bool same = name && strcmp(name, profile_name(profile, object->name)) == 0;
        free(name);
        if (same && address)
            return 0;
        address = same ? symbol->address : address;
    }
    return address;
}

// The offset in the object is known here, which says more than a library's instruction can.
static void name_shared_offsets(struct field_namer *namer) {
    struct profile *profile = namer->profile;
    struct map addresses = {0}; // by object, plus one
    vector_each (offset, &profile->shared_offsets) {
        if (!map_get(&addresses, offset->object))
            map_set(&addresses, offset->object,
                    variable_address(namer, &profile->objects.items[offset->object]) + 1);
        uint64_t variable = map_get(&addresses, offset->object) - 1;
        const struct data_type *block = block_type(namer, offset->object, offset->allocation);
        struct field_path path;
        if ((variable && types_of_variable(namer->types, variable + offset->offset, &path)) ||
            (!offset->field && is_in_module(namer, offset->site) &&
             find_path(namer, offset->site, &path) &&
             !data_type_is_standard(field_path_subject(&path)->type)) ||
            (!offset->field && block &&
             data_type_locate(block, (int64_t)offset->offset, 0, &path) && path.count))
            offset->field = name_of(profile, &path);
    }
    map_free(&addresses);
}

static void add_module(struct field_namer *namer) {
    struct profile *profile = namer->profile;
    size_t first_row = profile->fields.count;
    find_block_types(namer);
    add_own_sites(namer);
    add_tree_sites(namer);
    for (size_t i = 0; i < namer->counts.count; i++)
        profile->fields.items[first_row + i].tally =
            tally_intern(&profile->tallies, &namer->counts.items[i]);
    name_shared_offsets(namer);
    map_free(&namer->block_types);
    map_free(&namer->first_members);
    map_free(&namer->rows);
    vector_free(&namer->counts);
}

static void add_row(struct profile *profile, const char *name, const struct counts *counts) {
    struct profile_field row = {.name = profile_intern(profile, name)};
    row.tally = tally_intern(&profile->tallies, counts);
    vector_push(&profile->fields, row);
}

void fields_add(struct profile *profile, const struct naming *naming) {
    struct field_namer namer = {profile, memory_new(profile->sites.count, sizeof(uint32_t)),
                                .next_use = memory_new(profile->uses.count, sizeof(uint32_t))};
    namer.has_field = memory_new(profile->sites.count, sizeof(bool));
    struct counts code = {{0}};
    unsigned quantity = profile_main_count(profile);
    uint64_t *misses = memory_new(profile->modules.count, sizeof *misses);
    for (uint32_t i = 0; i < profile->uses.count; i++) {
        const struct profile_use *use = &profile->uses.items[i];
        bool fetches = kind_of(profile, use) == DATA_CODE;
        tally_add_to(&profile->tallies, use->tally, fetches ? &code : &namer.unknown);
        if (fetches)
            continue;
        namer.next_use[i] = namer.first_use[use->site];
        namer.first_use[use->site] = i + 1;
        misses[profile_function_of(profile, &profile->sites.items[use->site])->module] +=
            tally_get(&profile->tallies, use->tally, quantity);
    }
    for (unsigned metric = 0; metric < METRIC_COUNT; metric++)
        if (field_counts_access(metric))
            namer.unknown.of[metric] = profile->totals.of[metric] - code.of[metric];
    for (; namer.module < profile->modules.count; namer.module++) {
        uint64_t own = misses[namer.module];
        bool system = naming->all_lines && own >= FEWEST_SYSTEM_MISSES &&
                      own >= profile->totals.of[quantity] / SMALLEST_SYSTEM_PART;
        struct error untyped;
        namer.image = image_open(profile_module_path(profile, namer.module), &untyped);
        if (namer.image && (namer.types = types_open(namer.image, system))) {
            add_module(&namer);
            types_close(namer.types);
        }
        image_close(namer.image);
    }
    add_row(profile, "[unknown]", &namer.unknown);
    add_row(profile, "[code]", &code);
    free(misses);
    free(namer.has_field);
    free(namer.first_use);
    free(namer.next_use);
}
