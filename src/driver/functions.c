#include "driver/functions.h"

#include "symbols/symbols.h"

#include <string.h>

// Each process has its own modules, but those with one path share this.
struct code_file {
    char *path;
    struct image *image; // NULL if there is no such file
    // Every address from `from` up to the function's end is in the function last found.
    uint64_t from;
    struct extent function;
};

struct symbol_finder {
    struct function_finder finder;
    VECTOR(struct code_file) files;
    VECTOR(size_t) file_of_module; // an index plus one
};

static size_t open_file(struct symbol_finder *self, const char *path) {
    for (size_t i = 0; i < self->files.count; i++)
        if (strcmp(self->files.items[i].path, path) == 0)
            return i;
    struct error unnamed;
    vector_push(&self->files,
                (struct code_file){.path = string_copy(path), .image = image_open(path, &unnamed)});
    return self->files.count - 1;
}

// Without a file, each site is a function. Generated code, for one, gets its names only at the end.
static uint64_t function_of(struct function_finder *finder, const char *path,
                            const struct stream_site *site) {
    struct symbol_finder *self = (struct symbol_finder *)finder;
    if (!path)
        return site->offset;
    size_t *number = vector_reach(&self->file_of_module, site->module);
    if (!*number)
        *number = open_file(self, path) + 1;
    struct code_file *file = &self->files.items[*number - 1];
    if (!file->image)
        return site->offset;
    uint64_t address = site->offset;
    image_address_of(file->image, site->offset, &address);
    if (address < file->from || address >= file->function.end) {
        file->from = address;
        file->function = image_function_extent(file->image, address);
    }
    return file->function.start;
}

struct function_finder *function_finder_new(void) {
    struct symbol_finder *self = memory_new(1, sizeof *self);
    self->finder.function_of = function_of;
    return &self->finder;
}

void function_finder_delete(struct function_finder *finder) {
    struct symbol_finder *self = (struct symbol_finder *)finder;
    vector_each (file, &self->files) {
        image_close(file->image);
        free(file->path);
    }
    vector_free(&self->files);
    vector_free(&self->file_of_module);
    free(self);
}
