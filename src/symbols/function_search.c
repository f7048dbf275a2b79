#include "symbols/function_search.h"

#include "base/launch.h"
#include "base/text.h"
#include "symbols/image.h"
#include "symbols/libraries.h"
#include "symbols/lines.h"

#include <string.h>

enum {
    MOST_NEAREST = 3,
    MOST_PROGRAMS = 4,
};

typedef VECTOR(struct image *) image_list;

static void add_image(image_list *images, const char *path) {
    struct error unreadable; // such a file has no names to offer
    struct image *image = path ? image_open(path, &unreadable) : NULL;
    if (image)
        vector_push(images, image);
}

static bool add_programs(image_list *images, char *const *argv) {
    for (size_t i = 0; argv[i] && images->count < MOST_PROGRAMS && (!i || images->count); i++) {
        char *path = i == 0 || strchr(argv[i], '/') ? launch_find_program(argv[i]) : NULL;
        add_image(images, path);
        free(path);
    }
    return images->count > 0;
}

static bool add_libraries(image_list *images) {
    bool listed = true;
    for (size_t i = 0, programs = images->count; i < programs; i++) {
        path_list paths = {0};
        listed &= libraries_list(images->items[i], &paths);
        vector_each (path, &paths) {
            add_image(images, *path);
            free(*path);
        }
        vector_free(&paths);
    }
    return listed;
}

// A compiler inlines a function in the unit that defines it, so only that unit is read.
static void search_symbols(struct function_search *search, struct image *image,
                           const char *wanted) {
    struct symbol_list functions = image_functions(image);
    struct lines *lines = NULL;
    for (size_t i = 0; i < functions.count; i++) {
        const struct symbol *symbol = &functions.items[i];
        if (!symbol_matches(symbol->name, wanted))
            continue;
        search->indirect |= symbol->indirect;
        search->found |= !symbol->indirect;
        if (!symbol->indirect && !search->inlined && (lines = lines ?: lines_open(image, false)))
            search->inlined = lines_show_inlined(lines, wanted, &symbol->address);
    }
    lines_close(lines);
}

static bool is_inlined_in(struct image *image, const char *wanted) {
    struct lines *lines = lines_open(image, false);
    bool inlined = lines && lines_show_inlined(lines, wanted, NULL);
    lines_close(lines);
    return inlined;
}

static const char *without_scopes(const char *name) {
    const char *colon = strrchr(name, ':');
    return colon ? colon + 1 : name;
}

// A name that is at most `*least` edits away joins the list, and a nearer one replaces it.
static void consider(struct function_search *search, const char *symbol, const char *wanted,
                     size_t *least) {
    char *stem = string_format("%.*s", (int)strcspn(symbol, ".@"), symbol);
    char *whole = symbol_demangle(stem), *name = symbol_shorten(whole, 0);
    size_t distance = text_distance(without_scopes(name), without_scopes(wanted), *least);
    if (distance < *least) {
        *least = distance;
        function_search_free(search);
    }
    bool is_new = distance == *least && search->nearest.count < MOST_NEAREST;
    vector_each (known, &search->nearest)
        is_new &= strcmp(*known, name) != 0;
    if (is_new)
        vector_push(&search->nearest, string_copy(name));
    free(name);
    free(whole);
    free(stem);
}

static void find_nearest(struct function_search *search, const image_list *images,
                         const char *wanted) {
    char *bare = symbol_shorten(wanted, 0);
    size_t least = 1 + strlen(without_scopes(bare)) / 4;
    vector_each (image, images) {
        struct symbol_list functions = image_functions(*image);
        for (size_t i = 0; i < functions.count; i++)
            consider(search, functions.items[i].name, bare, &least);
    }
    free(bare);
}

static bool search_images(struct function_search *search, image_list *images, const char *wanted) {
    size_t programs = images->count;
    for (size_t i = 0; i < images->count && !search->found; i++) {
        search_symbols(search, images->items[i], wanted);
        if (i + 1 == programs && !search->found && !add_libraries(images))
            return false;
    }
    for (size_t i = 0; i < images->count && !search->found && !search->inlined; i++)
        search->inlined = is_inlined_in(images->items[i], wanted);
    if (search->found || search->inlined || search->indirect)
        return true;
    struct image *last = images->items[programs - 1];
    search->stripped = !image_find_section(last->elf, ".symtab") && !image_debug_file(last);
    find_nearest(search, images, wanted);
    return true;
}

bool function_search_run(struct function_search *search, char *const *argv, const char *wanted) {
    *search = (struct function_search){0};
    image_list images = {0};
    bool told = add_programs(&images, argv) && search_images(search, &images, wanted);
    vector_each (image, &images)
        image_close(*image);
    vector_free(&images);
    return told;
}

void function_search_free(struct function_search *search) {
    vector_each (name, &search->nearest)
        free(*name);
    vector_free(&search->nearest);
}
