// Which data object each address of a process belongs to, for millions of heap blocks.
#pragma once

#include "sim/causes.h"

struct object_place {
    uint32_t object; // SIM_OBJECT_UNKNOWN if there is none
    uint64_t start;  // of the variable or block
};

// `parent` may be NULL.
struct object_map *object_map_new(const struct object_map *parent);
void object_map_delete(struct object_map *map);

// SIM_OBJECT_UNKNOWN clears the range.
void object_map_set(struct object_map *map, uint64_t start, uint64_t end, uint32_t object);
void object_map_end_block(struct object_map *map, uint64_t start);
void object_map_move(struct object_map *map, uint64_t start, uint64_t end, uint64_t target);
struct object_place object_map_find(const struct object_map *map, uint64_t address);
// The same object, found faster.
uint32_t object_map_object(struct object_map *map, uint64_t address);
