// The arrays that a census found: blocks with a name, chosen by the user or by their misses.
#pragma once

#include "arrays/census.h"

enum {
    ARRAYS_MAX = 6,
    ARRAYS_BY_DEFAULT = 3,
    ARRAY_LEAST_ROWS = 8, // so many heap blocks of one size from one call are one array
};

// Part of a histogram. It is a block, or a run of the addresses of a trace without objects.
struct array_part {
    uint64_t offset, size;
};

struct mapped_array {
    char *name;
    uint32_t object;                 // of the census
    uint64_t start;                  // the address of its first part
    VECTOR(struct array_part) parts; // all of one size, by offset
    uint64_t accesses, misses;
    size_t wanted; // the index of the name that chose it
};

typedef VECTOR(struct mapped_array) array_list;

// A range is "START..END" or "START+SIZE". A name does not start with a number and one of those
// signs.
bool array_is_range(const char *text);
bool array_parse_range(const char *text, struct census_range *range, struct error *error);

// `names` are as `report --by data` has them, or the census's ranges in their order. With none, it
// takes those that missed most. Fails if nothing was accessed by one of the names.
bool arrays_choose(struct census *census, char *const *names, size_t name_count, array_list *chosen,
                   struct error *error);
void arrays_free(array_list *arrays);
