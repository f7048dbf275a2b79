#include "profile/naming/namer.h"

#include "base/hash.h"
#include "base/number.h"
#include "profile/naming/source.h"
#include "symbols/lines.h"
#include "symbols/perf_map.h"
#include "symbols/search.h"

#include <inttypes.h>
#include <string.h>

enum {
    UNKNOWN_PIECE = 4096, // code that nothing describes is split into pieces of this size
    LONGEST_CALL = 8,
    DEEPEST_INLINING = 256,
};

// Marks a number from namer_code as an index into `lineages`.
static const uint32_t generated_bit = 1u << 31;

struct site_range {
    uint32_t first, end;
};

// All maps here hold an index plus one.
struct open_module {
    struct image *image; // NULL if there is no such file
    struct lines *lines;
    bool image_sought, lines_sought;
    // A large program's sites come in one ascending run, which needs no index.
    uint32_t run_start, run_length;
    struct map other_sites, functions;   // by address
    VECTOR(struct site_range) new_sites; // which have no lines yet
    struct {
        uint64_t from, end;
        uint32_t index;
    } recent; // function; neighbouring sites usually share it
};

struct namer {
    struct profile *profile;
    struct naming naming;
    VECTOR(struct open_module) modules;
    struct map files;  // by name
    struct map calls;  // inlined ones, by a hash; the index itself
    struct map frames; // by parent and site; the index itself, as the root is not here
    size_t indexed_frames;
    uint32_t first_new_function;
    // The generated code of all processes is one module. A function there is known by its start and
    // its name, and a site by its address and its function.
    struct perf_maps perf_maps;
    VECTOR(struct lineage) lineages;
    struct map lineage_of_path, generated_functions, generated_sites;
    uint32_t generated_module;
};

static uint64_t generated_key(uint64_t address, uint32_t owner) {
    uint64_t seed = owner;
    return address ^ number_random(&seed);
}

static bool is_generated(const struct profile *profile, uint32_t module) {
    return strcmp(profile_module_path(profile, module), GENERATED_MODULE) == 0;
}

static uint64_t frame_key(uint32_t parent, uint32_t site) {
    return (uint64_t)parent << 32 | site;
}

// The index plus one, or 0.
static uint32_t find_site(const struct namer *namer, uint32_t index, uint64_t address) {
    const struct open_module *module = &namer->modules.items[index];
    const struct profile_site *run =
        module->run_length ? namer->profile->sites.items + module->run_start : NULL;
    if (run && address <= run[module->run_length - 1].address) {
        size_t count = count_up_to(&run->address, module->run_length, sizeof *run, address);
        if (count && run[count - 1].address == address)
            return module->run_start + (uint32_t)count;
    }
    return (uint32_t)map_get(&module->other_sites, address);
}

static void list_site(struct namer *namer, uint32_t index, uint32_t site) {
    struct open_module *module = &namer->modules.items[index];
    const struct profile_site *sites = namer->profile->sites.items;
    if (!module->run_length)
        module->run_start = site;
    if (site == module->run_start + module->run_length &&
        (!module->run_length || sites[site - 1].address < sites[site].address))
        module->run_length++;
    else
        map_set(&module->other_sites, sites[site].address, site + 1);
}

struct namer *namer_new(struct profile *profile, const struct naming *naming) {
    struct namer *namer = memory_new(1, sizeof *namer);
    namer->profile = profile;
    namer->naming = *naming;
    namer->indexed_frames = 1;
    namer->first_new_function = (uint32_t)profile->functions.count;
    vector_reach(&namer->modules, profile->modules.count);
    for (size_t i = 1; i < profile->files.count; i++)
        map_set(&namer->files, profile->files.items[i].path, i + 1);
    for (size_t i = 0; i < profile->functions.count; i++) {
        const struct profile_function *function = &profile->functions.items[i];
        if (is_generated(profile, function->module))
            map_set(&namer->generated_functions, generated_key(function->address, function->name),
                    i + 1);
        else
            map_set(&namer->modules.items[function->module].functions, function->address, i + 1);
    }
    for (uint32_t i = 0; i < profile->sites.count; i++) {
        const struct profile_site *site = &profile->sites.items[i];
        uint32_t module = profile_function_of(profile, site)->module;
        if (is_generated(profile, module))
            map_set(&namer->generated_sites, generated_key(site->address, site->function), i + 1);
        else
            list_site(namer, module, i);
    }
    return namer;
}

uint32_t namer_module(struct namer *namer, const char *path) {
    struct profile *profile = namer->profile;
    if (path && lineage_from_path(path, &(struct lineage){{0}}))
        path = GENERATED_MODULE;
    uint32_t name = profile_intern(profile, path ? path : "[unknown]"), index = 0;
    while (index < profile->modules.count && profile->modules.items[index].path != name)
        index++;
    vector_reach(&profile->modules, index)->path = name;
    vector_reach(&namer->modules, index);
    return index;
}

uint32_t namer_code(struct namer *namer, const char *path) {
    uint32_t module = namer_module(namer, path);
    struct lineage lineage;
    if (!path || !lineage_from_path(path, &lineage))
        return module;
    namer->generated_module = module;
    if (!map_get(&namer->lineage_of_path, (uintptr_t)path)) {
        vector_push(&namer->lineages, lineage);
        map_set(&namer->lineage_of_path, (uintptr_t)path, namer->lineages.count);
    }
    return generated_bit | ((uint32_t)map_get(&namer->lineage_of_path, (uintptr_t)path) - 1);
}

static struct image *image_of(struct namer *namer, uint32_t index) {
    struct open_module *module = &namer->modules.items[index];
    if (module->image_sought)
        return module->image;
    module->image_sought = true;
    const char *path = profile_module_path(namer->profile, index);
    struct error unnamed; // such code is still counted, by its offset
    if (!(module->image = image_open(path, &unnamed)))
        return NULL;
    namer->profile->modules.items[index].build_id =
        profile_intern(namer->profile, image_build_id(module->image));
    return module->image;
}

static struct lines *lines_of(struct namer *namer, uint32_t index) {
    struct open_module *module = &namer->modules.items[index];
    if (image_of(namer, index) && !module->lines_sought)
        module->lines = lines_open(module->image, namer->naming.all_lines);
    module->lines_sought = true;
    return module->lines;
}

static uint32_t file_index(struct namer *namer, const char *path) {
    struct profile *profile = namer->profile;
    struct profile_file file = {.path = profile_intern(profile, path)};
    if (!file.path)
        return 0;
    if (!map_get(&namer->files, file.path)) {
        struct source source;
        if (source_read(&source, path)) {
            file.checksum = source.checksum;
            source_free(&source);
        }
        vector_push(&profile->files, file);
        map_set(&namer->files, file.path, profile->files.count);
    }
    return (uint32_t)map_get(&namer->files, file.path) - 1;
}

static struct function unknown_piece(const char *path, uint64_t address) {
    uint64_t start = address - address % UNKNOWN_PIECE;
    return (struct function){string_format("%s+0x%" PRIx64, basename(path), start), start,
                             address + 1};
}

static struct function find_function(struct namer *namer, uint32_t module, uint64_t address) {
    struct image *image = image_of(namer, module);
    return image ? image_function_at(image, address)
                 : unknown_piece(profile_module_path(namer->profile, module), address);
}

static void add_function(struct namer *namer, uint32_t module, const struct function *found) {
    struct profile *profile = namer->profile;
    vector_push(&profile->functions, (struct profile_function){profile_intern(profile, found->name),
                                                               module, .address = found->start});
    map_set(&namer->modules.items[module].functions, found->start, profile->functions.count);
}

static uint32_t function_index(struct namer *namer, uint32_t index, uint64_t address) {
    struct open_module *module = &namer->modules.items[index];
    if (module->recent.from <= address && address < module->recent.end)
        return module->recent.index;
    struct function found = find_function(namer, index, address);
    if (!map_get(&module->functions, found.start))
        add_function(namer, index, &found);
    free(found.name);
    module->recent.from = address;
    module->recent.end = found.end;
    return module->recent.index = (uint32_t)map_get(&module->functions, found.start) - 1;
}

static uint64_t address_of(struct namer *namer, uint32_t module, uint64_t offset) {
    struct image *image = image_of(namer, module);
    uint64_t address;
    return image && image_address_of(image, offset, &address) ? address : offset;
}

static uint32_t generated_function(struct namer *namer, uint32_t code, uint64_t address) {
    struct profile *profile = namer->profile;
    const struct perf_map_entry *entry =
        perf_maps_find(&namer->perf_maps, &namer->lineages.items[code & ~generated_bit], address);
    struct function found = entry ? (struct function){string_copy(entry->name), entry->start, 0}
                                  : unknown_piece(GENERATED_MODULE, address);
    struct profile_function function = {profile_intern(profile, found.name),
                                        namer->generated_module, .address = found.start};
    free(found.name);
    uint64_t key = generated_key(function.address, function.name);
    if (!map_get(&namer->generated_functions, key)) {
        vector_push(&profile->functions, function);
        map_set(&namer->generated_functions, key, profile->functions.count);
    }
    return (uint32_t)map_get(&namer->generated_functions, key) - 1;
}

static uint32_t generated_site(struct namer *namer, uint32_t code, uint64_t address) {
    struct profile_site site = {.address = address,
                                .function = generated_function(namer, code, address)};
    uint64_t key = generated_key(address, site.function);
    if (!map_get(&namer->generated_sites, key)) {
        vector_push(&namer->profile->sites, site);
        map_set(&namer->generated_sites, key, namer->profile->sites.count);
    }
    return (uint32_t)map_get(&namer->generated_sites, key) - 1;
}

uint32_t namer_site(struct namer *namer, uint32_t module, uint64_t offset) {
    if (module & generated_bit)
        return generated_site(namer, module, offset);
    struct profile *profile = namer->profile;
    struct profile_site site = {.address = address_of(namer, module, offset)};
    uint32_t known = find_site(namer, module, site.address);
    if (known)
        return known - 1;
    site.function = function_index(namer, module, site.address);
    uint32_t index = (uint32_t)profile->sites.count;
    vector_push(&profile->sites, site);
    list_site(namer, module, index);
    __auto_type ranges = &namer->modules.items[module].new_sites;
    if (!ranges->count || ranges->items[ranges->count - 1].end != index)
        vector_push(ranges, (struct site_range){index, index});
    ranges->items[ranges->count - 1].end++;
    return index;
}

uint32_t namer_site_around(struct namer *namer, uint32_t module, uint64_t offset) {
    bool generated = module & generated_bit;
    uint64_t address = generated ? offset : address_of(namer, module, offset);
    uint32_t function = generated ? generated_function(namer, module, address) : 0;
    for (uint64_t back = 0; back < LONGEST_CALL; back++) {
        uint32_t known = generated ? (uint32_t)map_get(&namer->generated_sites,
                                                       generated_key(address - back, function))
                                   : find_site(namer, module, address - back);
        if (known && namer->profile->sites.items[known - 1].tally)
            return known - 1;
    }
    return namer_site(namer, module, offset);
}

uint32_t namer_frame(struct namer *namer, uint32_t parent, uint32_t site) {
    __auto_type frames = &namer->profile->frames;
    for (; namer->indexed_frames < frames->count; namer->indexed_frames++) {
        const struct profile_frame *frame = &frames->items[namer->indexed_frames];
        map_set(&namer->frames, frame_key(frame->parent, frame->site), namer->indexed_frames);
    }
    uint32_t known = (uint32_t)map_get(&namer->frames, frame_key(parent, site));
    if (known)
        return known;
    vector_push(frames, (struct profile_frame){parent, site, 0});
    return (uint32_t)frames->count - 1;
}

struct profile_site namer_author_site(struct namer *namer, uint32_t index) {
    struct profile_site site = namer->profile->sites.items[index];
    struct lines *lines = lines_of(namer, profile_function_of(namer->profile, &site)->module);
    if (lines) {
        struct source_line place = lines_of_author_at(lines, site.address);
        site.file = file_index(namer, place.file);
        site.line = place.line;
    }
    return site;
}

// A query for each new site, and before it one for its function, if that is new and has had none.
static struct line_query *list_queries(const struct namer *namer, const struct open_module *module,
                                       size_t *count) {
    const struct profile *profile = namer->profile;
    VECTOR(struct line_query) queries = {0};
    uint32_t next_function = namer->first_new_function;
    vector_each (range, &module->new_sites) {
        vector_reserve(&queries, range->end - range->first);
        for (uint32_t i = range->first; i < range->end; i++) {
            const struct profile_site *site = &profile->sites.items[i];
            if (site->function >= next_function) {
                next_function = site->function + 1;
                vector_push(&queries,
                            (struct line_query){profile_function_of(profile, site)->address,
                                                .of_author = true});
            }
            vector_push(&queries, (struct line_query){.address = site->address});
        }
    }
    *count = queries.count;
    return queries.items;
}

// Answers share their strings, so `seen` spares hashing each again.
static uint32_t index_once(struct namer *namer, struct map *seen, const char *text,
                           uint32_t (*index_of)(struct namer *, const char *)) {
    if (!text)
        return 0;
    uint64_t number = map_get(seen, (uintptr_t)text);
    if (!number)
        map_set(seen, (uintptr_t)text, number = index_of(namer, text) + 1);
    return (uint32_t)number - 1;
}

static uint32_t name_index(struct namer *namer, const char *name) {
    return profile_intern(namer->profile, name);
}

// The copies of a call that unrolling makes are one row.
static uint32_t add_call(struct namer *namer, struct profile_inlined_call call) {
    __auto_type calls = &namer->profile->inlined_calls;
    uint64_t key = hash_bytes(&call, sizeof call), known = map_get(&namer->calls, key);
    if (known && memcmp(&calls->items[known], &call, sizeof call) == 0)
        return (uint32_t)known;
    map_set(&namer->calls, key, calls->count);
    vector_push(calls, call);
    return (uint32_t)calls->count - 1;
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is limited
static uint32_t call_index(struct namer *namer, struct map *seen, const struct source_line *call,
                           unsigned depth) {
    uint32_t index = (uint32_t)map_get(seen, (uintptr_t)call);
    if (index || !call || depth == DEEPEST_INLINING)
        return index;
    struct profile_inlined_call row = {.call = call_index(namer, seen, call->caller, depth + 1),
                                       .line = call->line};
    row.inlined = index_once(namer, seen, call->inlined, name_index);
    row.file = index_once(namer, seen, call->file, file_index);
    map_set(seen, (uintptr_t)call, index = add_call(namer, row));
    return index;
}

static void add_lines(struct namer *namer, const struct open_module *module) {
    size_t count;
    struct line_query *queries = list_queries(namer, module, &count), *query = queries;
    lines_answer(module->lines, queries, count);
    struct map seen = {0};
    vector_each (range, &module->new_sites) {
        for (uint32_t i = range->first; i < range->end; i++, query++) {
            struct profile_site *site = &namer->profile->sites.items[i];
            if (query->of_author) {
                struct profile_function *function =
                    &namer->profile->functions.items[site->function];
                function->label = index_once(namer, &seen, query->lambda, name_index);
                function->file = index_once(namer, &seen, query++->answer.file, file_index);
            }
            site->inlined = index_once(namer, &seen, query->answer.inlined, name_index);
            site->file = index_once(namer, &seen, query->answer.file, file_index);
            site->line = query->answer.line;
            site->call = call_index(namer, &seen, query->answer.caller, 0);
        }
    }
    map_free(&seen);
    free(queries);
}

// One module's debug data is in memory at a time.
void namer_finish(struct namer *namer) {
    map_free(&namer->frames);
    vector_each (module, &namer->modules) {
        map_free(&module->other_sites);
        map_free(&module->functions);
        if (module->new_sites.count && lines_of(namer, (uint32_t)(module - namer->modules.items)))
            add_lines(namer, module);
        lines_close(module->lines);
        image_close(module->image);
        vector_free(&module->new_sites);
    }
    vector_free(&namer->modules);
    map_free(&namer->files);
    map_free(&namer->calls);
    perf_maps_free(&namer->perf_maps);
    vector_free(&namer->lineages);
    map_free(&namer->lineage_of_path);
    map_free(&namer->generated_functions);
    map_free(&namer->generated_sites);
    free(namer);
}
