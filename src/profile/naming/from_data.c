// Names the data objects of a simulation, and copies what --why found.
#include "base/hash.h"
#include "profile/naming/allocations.h"
#include "profile/naming/builder.h"
#include "profile/naming/statements.h"
#include "symbols/symbols.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

struct objects {
    const struct builder *builder;
    uint32_t *indices;  // the profile's plus one, for each of the model's that has been needed
    struct map by_name; // the same, by a hash of what tells objects apart
    source_list sources;
    VECTOR(uint64_t) last_addresses; // by use
};

static uint32_t intern_owned(struct profile *profile, char *text) {
    uint32_t name = profile_intern(profile, text);
    free(text);
    return name;
}

static void name_heap(struct objects *objects, const struct stream_site *call,
                      struct profile_object *object) {
    struct profile *profile = objects->builder->profile;
    struct profile_site site =
        namer_author_site(objects->builder->namer, builder_call_site(objects->builder, call));
    const struct profile_function *function = profile_function_of(profile, &site);
    object->kind = DATA_HEAP;
    object->module = profile->modules.items[function->module].path;
    object->file = site.file;
    if (site.file) {
        object->name = intern_owned(profile, profile_site_line(profile, &site));
        object->statement = statement_at(&objects->sources, profile, site.file, site.line);
    } else {
        const char *name = profile_name(profile, function->name);
        const char *module = basename(profile_name(profile, object->module));
        bool stripped = strstr(name, "+0x");
        object->name =
            intern_owned(profile, string_format("%s+0x%" PRIx64, stripped ? module : name,
                                                site.address - (stripped ? 0 : function->address)));
    }
}

static struct profile_object name_object(struct objects *objects, uint32_t index) {
    struct profile *profile = objects->builder->profile;
    const struct sim_object *raw = &objects->builder->result->objects.items[index];
    struct profile_object object = {.size = raw->size, .blocks = raw->blocks};
    const char *name = raw->name ? raw->name : "";
    if (index < SIM_FIRST_OBJECT) {
        object.kind = index == SIM_OBJECT_CODE ? DATA_CODE : DATA_UNKNOWN;
        object.name = profile_intern(profile, name);
    } else if (raw->kind == OBJECT_VARIABLE) {
        uint32_t module = builder_module(objects->builder, raw->module);
        object.kind = DATA_VARIABLE;
        object.name = intern_owned(profile, symbol_demangle(name));
        object.module = profile->modules.items[module].path;
    } else if (raw->kind == OBJECT_HEAP) {
        name_heap(objects, &raw->site, &object);
    } else if (raw->kind == OBJECT_STACK) {
        object.kind = DATA_STACK;
        object.name = profile_intern(profile, "stack");
    } else {
        object.kind = DATA_FILE;
        object.name = object.module = profile_intern(profile, name);
    }
    return object;
}

// Calls on one line make one object, and so does a variable that several processes have.
static uint32_t merge_object(struct objects *objects, struct profile_object object) {
    struct profile *profile = objects->builder->profile;
    char identity[96];
    snprintf(identity, sizeof identity, "%u %u %u %u %" PRIu64, object.kind, object.name,
             object.module, object.file, object.kind == DATA_VARIABLE ? object.size : 0);
    uint64_t key = hash_text(identity), known = map_get(&objects->by_name, key);
    if (!known) {
        vector_push(&profile->objects, object);
        map_set(&objects->by_name, key, profile->objects.count);
        return (uint32_t)profile->objects.count - 1;
    }
    struct profile_object *same = &profile->objects.items[known - 1];
    same->blocks += object.blocks;
    if (object.size > same->size)
        same->size = object.size;
    return (uint32_t)known - 1;
}

static uint32_t object_of(struct objects *objects, uint32_t index) {
    index = sim_result_whole(objects->builder->result, index);
    if (!objects->indices[index])
        objects->indices[index] = merge_object(objects, name_object(objects, index)) + 1;
    return objects->indices[index] - 1;
}

static void add_use(struct objects *objects, const struct sim_data_row *row) {
    const struct builder *builder = objects->builder;
    struct profile_use use = {
        .tally = builder_tally(builder, row->counts),
        .stride = row->stride < 0 ? -(uint64_t)row->stride : (uint64_t)row->stride,
        .backwards = row->stride < 0,
        .stride_misses = row->stride_misses,
        .fetched_bytes = row->fetched_bytes,
        .used_bytes = row->used_bytes,
        .evictor_count = row->evictor_count,
        .evicted_count = row->evicted_count,
        .refetch = row->refetch,
        .huge_pages = row->huge_pages,
        .allocation = row->object,
        .evicting_allocation = row->evictor,
    };
    if (!use.tally)
        return;
    use.site = builder_site(builder, row->site);
    use.object = object_of(objects, row->object);
    use.evictor = object_of(objects, row->evictor);
    vector_push(&builder->profile->uses, use);
    vector_push(&objects->last_addresses, row->last_address);
}

static void add_shared_line(struct objects *objects, const struct sim_shared_line *line) {
    struct profile *profile = objects->builder->profile;
    vector_each (raw, &line->offsets) {
        struct profile_shared_offset offset = {.sharer =
                                                   (uint32_t)profile->sharers.count + raw->sharer,
                                               .offset = raw->object_offset,
                                               .loads = raw->loads,
                                               .stores = raw->stores,
                                               .false_stores = raw->false_stores,
                                               .true_stores = raw->true_stores,
                                               .allocation = raw->object};
        offset.site = builder_site(objects->builder, raw->site);
        offset.object = object_of(objects, raw->object);
        vector_push(&profile->shared_offsets, offset);
    }
    vector_each (raw, &line->sharers) {
        struct profile_sharer sharer = {.shared_line = (uint32_t)profile->shared_lines.count,
                                        .thread = raw->thread,
                                        .offset = raw->object_offset,
                                        .accesses = raw->accesses,
                                        .stores = raw->stores};
        sharer.site = builder_site(objects->builder, raw->site);
        sharer.object = object_of(objects, raw->object);
        vector_push(&profile->sharers, sharer);
    }
    vector_push(&profile->shared_lines,
                (struct profile_shared_line){line->address, line->falsely, line->accesses,
                                             line->invalidations});
}

static void add_sets(struct profile *profile, const struct sim_result *result) {
    for (enum cache_level level = 0; level < CACHE_LEVELS; level++) {
        const uint64_t *misses = result->set_misses[level];
        uint32_t count = misses ? machine_cache_sets(&result->machine.caches[level]) : 0;
        for (uint32_t set = 0; set < count; set++)
            if (misses[set])
                vector_push(&profile->sets, (struct profile_set){level, set, misses[set]});
    }
}

static int by_start(const void *left, const void *right) {
    const struct profile_span *a = left, *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    if (a->length != b->length)
        return a->length < b->length ? -1 : 1;
    return (a->object > b->object) - (a->object < b->object);
}

// Objects that have no row count only as rivals for an address, so those that touch become one.
static void add_spans(struct objects *objects) {
    struct profile *profile = objects->builder->profile;
    if (!objects->builder->result->spans.count)
        return;
    uint32_t nameless = object_of(objects, SIM_OBJECT_UNKNOWN);
    VECTOR(struct profile_span) spans = {0};
    vector_each (span, &objects->builder->result->spans) {
        uint32_t number = objects->indices[span->object];
        vector_push(&spans, (struct profile_span){span->start, span->end - span->start,
                                                  number ? number - 1 : nameless});
    }
    vector_sort(&spans, by_start);
    size_t latest = 0; // of the nameless, plus one
    vector_each (span, &spans) {
        struct profile_span *open =
            latest && span->object == nameless ? &profile->spans.items[latest - 1] : NULL;
        if (open && span->start - open->start <= open->length) {
            uint64_t length = span->start - open->start + span->length;
            open->length = length > open->length ? length : open->length;
            continue;
        }
        vector_push(&profile->spans, *span);
        latest = span->object == nameless ? profile->spans.count : latest;
    }
    vector_free(&spans);
}

static void add_placements(const struct builder *builder) {
    struct profile *profile = builder->profile;
    struct module_shift {
        uint64_t shift;
        bool seen, varies;
    } *modules = memory_new(profile->modules.count, sizeof *modules);
    // The sites with data rows are few, and every module that accesses data has some.
    vector_each (row, &builder->result->data_rows) {
        if (!builder->sites[row->site])
            continue;
        struct stream_site place;
        sim_result_site(builder->result, row->site, &place, &(struct metrics){{0}});
        const struct profile_site *site = &profile->sites.items[builder->sites[row->site] - 1];
        struct module_shift *found = &modules[profile_function_of(profile, site)->module];
        uint64_t shift = place.address - site->address;
        *found = (struct module_shift){shift, true,
                                       found->varies || (found->seen && shift != found->shift)};
    }
    for (uint32_t module = 0; module < profile->modules.count; module++)
        if (modules[module].seen && !modules[module].varies)
            vector_push(&profile->placements,
                        (struct profile_placement){module, modules[module].shift});
    free(modules);
}

uint32_t *profile_name_objects(struct profile *profile, const struct sim_result *result,
                               const struct naming *naming, const bool *needed) {
    struct builder builder = {profile, result, namer_new(profile, naming), NULL};
    struct objects objects = {.builder = &builder};
    uint32_t *names = memory_new(result->objects.count, sizeof *names);
    for (uint32_t i = 0; i < result->objects.count; i++)
        if (needed[i])
            names[i] = name_object(&objects, i).name;
    source_list_free(&objects.sources);
    namer_finish(builder.namer);
    return names;
}

uint64_t *builder_add_data(const struct builder *builder, struct allocations **allocations) {
    const struct sim_result *result = builder->result;
    struct objects objects = {.builder = builder,
                              .indices = memory_new(result->objects.count, sizeof(uint32_t))};
    vector_each (row, &result->data_rows)
        add_use(&objects, row);
    vector_each (line, &result->shared_lines)
        add_shared_line(&objects, line);
    add_sets(builder->profile, result);
    add_spans(&objects);
    add_placements(builder);
    source_list_free(&objects.sources);
    map_free(&objects.by_name);
    *allocations = allocations_begin(builder, objects.indices);
    return objects.last_addresses.items;
}
