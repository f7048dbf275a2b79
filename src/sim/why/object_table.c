#include "sim/why/object_table.h"

#include "base/hash.h"
#include "base/map.h"

#include <string.h>

struct object_table {
    struct sim_result *result;
    struct map by_hash;
    struct map parts; // by whole and chain
};

struct object_table *object_table_new(struct sim_result *result) {
    struct object_table *table = memory_new(1, sizeof *table);
    table->result = result;
    vector_push(&result->objects, (struct sim_object){.name = string_copy("[unknown]")});
    vector_push(&result->objects, (struct sim_object){.name = string_copy("[code]")});
    return table;
}

void object_table_delete(struct object_table *table) {
    map_free(&table->by_hash);
    map_free(&table->parts);
    free(table);
}

// The name is still the event's.
static struct sim_object identity_of(const struct stream_event *event) {
    bool named = event->object == OBJECT_VARIABLE || event->object == OBJECT_FILE;
    return (struct sim_object){
        .kind = event->object,
        .name = !named ? NULL : (char *)(event->path ? event->path : ""),
        .module = event->object == OBJECT_VARIABLE ? event->module : 0,
        .site = event->object == OBJECT_HEAP ? event->site : (struct stream_site){0},
    };
}

static uint64_t hash_of(const struct sim_object *object) {
    uint64_t hash = object->site.offset ^ (uint64_t)(object->module ^ object->site.module) << 40;
    return object->name ? hash_more(hash, object->name, strlen(object->name)) : hash;
}

static bool same_object(const struct sim_object *a, const struct sim_object *b) {
    return a->kind == b->kind && a->module == b->module && a->site.module == b->site.module &&
           a->site.offset == b->site.offset && (!a->name || !b->name || !strcmp(a->name, b->name));
}

static uint32_t add_block(struct sim_result *result, uint64_t index, uint64_t length) {
    struct sim_object *object = &result->objects.items[index];
    object->blocks++;
    if (length > object->size)
        object->size = length;
    return (uint32_t)index;
}

uint32_t object_table_add_part(struct object_table *table, uint32_t whole,
                               const struct stream_event *event) {
    struct sim_result *result = table->result;
    if (event->object != OBJECT_HEAP || !event->target || event->target >= result->chains.count)
        return whole;
    uint64_t key = event->target << 32 | whole, index = map_get(&table->parts, key);
    if (!index) {
        map_set(&table->parts, key, index = result->objects.count);
        vector_push(&result->objects,
                    (struct sim_object){OBJECT_HEAP, .site = event->site,
                                        .chain = (uint32_t)event->target, .whole = whole});
    }
    return add_block(result, index, event->length);
}

uint32_t object_table_add(struct object_table *table, const struct stream_event *event) {
    struct sim_result *result = table->result;
    struct sim_object identity = identity_of(event);
    uint64_t key = hash_of(&identity), index;
    while ((index = map_get(&table->by_hash, key)) &&
           !same_object(&result->objects.items[index], &identity))
        key += 0x9e3779b97f4a7c15;
    if (!index) {
        index = result->objects.count;
        identity.name = identity.name ? string_copy(identity.name) : NULL;
        vector_push(&result->objects, identity);
        map_set(&table->by_hash, key, index);
    }
    return add_block(result, index, event->length);
}
