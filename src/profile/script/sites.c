#include "profile/script/sites.h"

#include "base/number.h"
#include "symbols/symbols.h"

// It adds what the text describes and the profile lacks. The maps hold an index plus one.
struct describer {
    struct profile *profile;
    const struct perf_script *script;
    struct map modules, files, functions, sites;
};

static uint32_t name_of(struct describer *describer, uint32_t name, const char *otherwise) {
    return profile_intern(describer->profile,
                          name ? script_name(describer->script, name) : otherwise);
}

static uint32_t module_of(struct describer *describer, const struct script_place *place) {
    struct profile *profile = describer->profile;
    uint32_t path = name_of(describer, place->module, "[unknown]");
    if (!map_get(&describer->modules, path)) {
        vector_push(&profile->modules, (struct profile_module){path, 0});
        map_set(&describer->modules, path, profile->modules.count);
    }
    return (uint32_t)map_get(&describer->modules, path) - 1;
}

static uint32_t file_of(struct describer *describer, uint32_t path) {
    if (path && !map_get(&describer->files, path)) {
        vector_push(&describer->profile->files, (struct profile_file){.path = path});
        map_set(&describer->files, path, describer->profile->files.count);
    }
    return path ? (uint32_t)map_get(&describer->files, path) - 1 : 0;
}

static uint32_t function_of(struct describer *describer, const struct script_place *place) {
    struct profile *profile = describer->profile;
    uint64_t key = (uint64_t)place->module << 32 | place->symbol;
    if (!map_get(&describer->functions, key)) {
        const char *symbol =
            place->symbol ? script_name(describer->script, place->symbol) : "[unknown]";
        char *name = strncmp(symbol, "_Z", 2) == 0 ? symbol_demangle(symbol) : string_copy(symbol);
        vector_push(&profile->functions,
                    (struct profile_function){profile_intern(profile, name),
                                              .module = module_of(describer, place)});
        map_set(&describer->functions, key, profile->functions.count);
        free(name);
    }
    return (uint32_t)map_get(&describer->functions, key) - 1;
}

// `identity` tells the instructions of a function apart. It is the same in every process.
static uint32_t site_of(struct describer *describer, struct profile_site site, uint64_t identity) {
    const uint64_t parts[] = {identity, site.function, site.inlined, site.file, site.line};
    uint64_t key = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        key = number_random(&key) ^ parts[i];
    if (!map_get(&describer->sites, key)) {
        vector_push(&describer->profile->sites, site);
        map_set(&describer->sites, key, describer->profile->sites.count);
    }
    return (uint32_t)map_get(&describer->sites, key) - 1;
}

// Beside a simulation, a site has no address unless it is the simulation's own.
static uint32_t describe_beside(struct describer *describer, const struct script_place *place,
                                struct script_site found) {
    struct profile_site site = {0};
    if (found.fit == FIT_LINE)
        site = describer->profile->sites.items[found.site];
    else if (found.fit == FIT_FUNCTION)
        site.function = describer->profile->sites.items[found.site].function;
    else
        site.function = function_of(describer, place);
    site.address = site.tally = 0;
    return site_of(describer, site, 0);
}

// The text's own line wins, since an edit may move lines and no code. It often lacks the folder.
static uint32_t describe(struct describer *describer, const struct script_place *place,
                         const struct local_place *local) {
    struct profile *profile = describer->profile;
    const char *file = script_name(describer->script, place->file);
    bool same_file = !strcmp(basename(file), basename(profile_name(profile, local->path)));
    uint32_t path =
        !place->file || (same_file && local->path) ? local->path : profile_intern(profile, file);
    struct profile_site site = {.address = local->is_known ? local->address : place->address,
                                .function = function_of(describer, place),
                                .inlined = place->inlined ? name_of(describer, place->inlined, "")
                                                          : local->inlined,
                                .file = file_of(describer, path),
                                .line = place->file ? place->line : local->line};
    struct profile_function *function = &profile->functions.items[site.function];
    if (!function->file && !site.inlined)
        function->file = site.file;
    if (local->is_known && !profile_site_run_address(profile, &site)) {
        profile->modules.items[function->module].build_id = local->build_id;
        // The variables' spans have the addresses of the file.
        vector_push(&profile->placements, (struct profile_placement){function->module, 0});
    }
    bool by_offset = !local->is_known && place->offset != SCRIPT_NO_OFFSET;
    return site_of(describer, site, by_offset ? place->offset : site.address);
}

struct script_site *script_sites_find(struct profile *profile, const struct perf_script *script,
                                      struct script_notes *notes) {
    struct script_site *sites = memory_new(script->places.count, sizeof *sites);
    struct local_place *local = NULL;
    if (profile->simulated)
        script_match_simulation(profile, script, sites, notes);
    else
        local = script_match_files(profile, script, notes);
    struct describer describer = {.profile = profile, .script = script};
    for (size_t i = 0; i < profile->modules.count; i++)
        map_set(&describer.modules, profile->modules.items[i].path, i + 1);
    for (size_t i = 0; i < script->places.count; i++) {
        const struct script_place *place = &script->places.items[i];
        if (local)
            sites[i] = (struct script_site){describe(&describer, place, &local[i]), FIT_NONE,
                                            local[i].is_known};
        else if (sites[i].fit != FIT_INSTRUCTION)
            sites[i].site = describe_beside(&describer, place, sites[i]);
    }
    free(local);
    map_free(&describer.modules);
    map_free(&describer.files);
    map_free(&describer.functions);
    map_free(&describer.sites);
    return sites;
}

void script_notes_free(struct script_notes *notes) {
    vector_each (note, &notes->all)
        free(*note);
    vector_free(&notes->all);
}
