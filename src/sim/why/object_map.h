// Which data object each address of a process belongs to, for millions of heap blocks.
#pragma once

#include "base/map.h"
#include "base/ranges.h"
#include "sim/counts/causes.h"

enum {
    OBJECT_PAGE = 4096,
    RECENT_PAGES = 8192,
};

// What the last search in a page found.
struct recent_page {
    uint64_t page;
    const struct page_list *list;
    uint64_t era; // the entry is void unless this is the map's
    uint32_t object;
    uint16_t start, length; // the bytes of the page that are known to be the object's
};

struct object_map {
    struct ranges large;
    struct map pages;
    uint64_t era; // from 1; a new one begins when a large object changes
    struct recent_page recent[RECENT_PAGES];
};

struct object_place {
    uint32_t object; // SIM_OBJECT_UNKNOWN if there is none
    uint64_t start;  // of the variable or block
};

// `parent` may be NULL.
struct object_map *object_map_new(const struct object_map *parent);
void object_map_delete(struct object_map *map);

// SIM_OBJECT_UNKNOWN clears the range.
void object_map_set(struct object_map *map, uint64_t start, uint64_t end, uint32_t object);
// For the events that end objects; it ignores the rest.
void object_map_forget(struct object_map *map, const struct stream_event *event);
void object_map_end_block(struct object_map *map, uint64_t start);
void object_map_move(struct object_map *map, uint64_t start, uint64_t end, uint64_t target);
struct object_place object_map_find(const struct object_map *map, uint64_t address);
// The same object, which it notes as recent.
uint32_t object_map_search(struct object_map *map, uint64_t address);

// The same object, found faster.
static inline uint32_t object_map_object(struct object_map *map, uint64_t address) {
    const struct recent_page *recent = &map->recent[address / OBJECT_PAGE % RECENT_PAGES];
    if (recent->page == address / OBJECT_PAGE && recent->era == map->era &&
        (uint32_t)(address % OBJECT_PAGE) - recent->start < recent->length)
        return recent->object;
    return object_map_search(map, address);
}
