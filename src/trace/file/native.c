#include "trace/file/native.h"

#include "symbols/symbols.h"

#include <string.h>

static struct native_unit **place_of(struct native_units *units, uint32_t id) {
    struct native_unit ***page = vector_reach(&units->pages, id / UNITS_IN_A_PAGE);
    *page = *page ?: memory_new(UNITS_IN_A_PAGE, sizeof **page);
    return *page + id % UNITS_IN_A_PAGE;
}

static void remove_unit(struct native_units *units, uint32_t id) {
    struct native_unit *unit = units_find(units, id);
    if (!unit)
        return;
    if (units->previous == unit)
        units->previous = NULL;
    *place_of(units, id) = NULL;
    free(unit);
}

static struct native_unit *add_unit(struct native_units *units, uint32_t id, uint32_t value_count,
                                    uint32_t word_count) {
    remove_unit(units, id);
    struct native_unit *unit = memory_new(1, sizeof *unit + value_count * sizeof *unit->values +
                                                 word_count * sizeof *unit->words);
    unit->id = unit->successor = id;
    unit->value_count = value_count;
    unit->word_count = word_count;
    unit->words = (uint64_t *)(unit->values + value_count);
    return *place_of(units, id) = unit;
}

struct native_unit *units_add_block(struct native_units *units, uint32_t number,
                                    uint32_t record_words) {
    return add_unit(units, 2 * number, record_words - 1, 0);
}

struct native_unit *units_add_shape(struct native_units *units, const uint64_t *words,
                                    uint32_t word_count) {
    uint32_t value_count = EVENT_VALUES;
    if (words[SHAPE_FORM] != FORM_EVENT)
        value_count = word_count - STEP_ACCESSES + (words[SHAPE_FORM] == FORM_REPEATED_STEP);
    struct native_unit *unit =
        add_unit(units, 2 * units->shape_count++ + 1, value_count, word_count);
    memcpy(unit->words, words, word_count * sizeof *words);
    return unit;
}

void units_remove_block(struct native_units *units, uint32_t number) {
    remove_unit(units, 2 * number);
}

void units_free(struct native_units *units) {
    vector_each (page, &units->pages) {
        for (size_t i = 0; *page && i < UNITS_IN_A_PAGE; i++)
            free((*page)[i]);
        free(*page);
    }
    vector_free(&units->pages);
}

char *native_module_identity(const char *path) {
    struct error ignored;
    struct image *image = path[0] == '/' ? image_open(path, &ignored) : NULL;
    if (!image)
        return string_copy("");
    char *identity = string_copy(image_build_id(image));
    image_close(image);
    return identity;
}
