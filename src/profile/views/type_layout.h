// A struct's members in their order, with its holes and the boundaries of cache lines.
#pragma once

#include "profile/profile.h"

struct layout_row {
    enum {
        LAYOUT_MEMBER,
        LAYOUT_HOLE,
        LAYOUT_BOUNDARY, // it has only an offset and a text
    } kind;
    uint64_t offset, size;
    uint64_t accesses, count; // loads and stores, and the layouts' quantity
    char *text;
};

struct type_layout {
    uint32_t type;
    uint64_t count;
    char *title;   // its name
    char *summary; // its place, size and holes
    VECTOR(struct layout_row) rows;
};

struct type_layouts {
    VECTOR(struct type_layout) all;
};

// Of at most `limit` types, those with the most of `quantity` first, and none without any.
void type_layouts_build(struct type_layouts *layouts, const struct profile *profile,
                        unsigned quantity, size_t limit);
void type_layouts_free(struct type_layouts *layouts);
