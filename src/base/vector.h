// A growing array of any type. All zeroes is an empty one. The macros evaluate `vector` more than
// once.
#pragma once

#include "base/memory.h"

#define VECTOR(type)                                                                               \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses): a type cannot have them */             \
        size_t count, capacity;                                                                    \
    }

// Appends an item, which may be a compound literal, and gives its address.
#define vector_push(vector, ...)                                                                   \
    ({                                                                                             \
        __typeof__(*(vector)->items) pushed_ = (__VA_ARGS__);                                      \
        (vector)->items = vector_make_room((vector)->items, (vector)->count + 1,                   \
                                           &(vector)->capacity, sizeof pushed_);                   \
        (vector)->items[(vector)->count] = pushed_;                                                \
        &(vector)->items[(vector)->count++];                                                       \
    })

// Makes `index` valid, filling any new items with zeroes, and gives that item's address.
#define vector_reach(vector, index)                                                                \
    ({                                                                                             \
        size_t reached_ = (index);                                                                 \
        while ((vector)->count <= reached_)                                                        \
            vector_push(vector, (__typeof__(*(vector)->items)){0});                                \
        &(vector)->items[reached_];                                                                \
    })

// Makes room for so many more items, so that pushing them moves nothing.
#define vector_reserve(vector, more)                                                               \
    ((vector)->items = vector_make_room((vector)->items, (vector)->count + (more),                 \
                                        &(vector)->capacity, sizeof *(vector)->items))

#define vector_pop(vector) ((vector)->items[--(vector)->count])

// NOLINTBEGIN(bugprone-macro-parentheses): `item` is the name being declared
#define vector_each(item, vector)                                                                  \
    for (__typeof__(*(vector)->items) *item = (vector)->items;                                     \
         item && item < (vector)->items + (vector)->count; item++)
// NOLINTEND(bugprone-macro-parentheses)

#define vector_sort(vector, compare)                                                               \
    ((vector)->count ? qsort((vector)->items, (vector)->count, sizeof *(vector)->items, compare)   \
                     : (void)0)

#define vector_free(vector)                                                                        \
    (free((vector)->items), (vector)->items = NULL,                                                \
     (void)((vector)->count = (vector)->capacity = 0))

static inline void *vector_make_room(void *items, size_t needed, size_t *capacity, size_t size) {
    if (items && needed <= *capacity)
        return items;
    *capacity = needed < 4 ? 4 : 2 * needed;
    return memory_resize(items, *capacity, size);
}
