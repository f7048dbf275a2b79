#include "counters/native/function_entries.h"

#include "symbols/symbols.h"

#include <stdio.h>
#include <string.h>

static void search(struct searched_file *file, const char *name) {
    struct error ignored;
    struct image *image = image_open(file->path, &ignored);
    if (!image)
        return;
    struct symbol_list functions = image_functions(image);
    uint64_t offset, previous = 0;
    for (const struct symbol *symbol = functions.items; functions.count--; symbol++)
        if (symbol->address != previous && !symbol->indirect &&
            symbol_matches(symbol->name, name) &&
            image_offset_of(image, symbol->address, &offset)) {
            vector_push(&file->offsets, offset);
            previous = symbol->address;
        }
    image_close(image);
}

static const struct searched_file *searched(struct function_entries *function, const char *path) {
    vector_each (file, &function->files)
        if (strcmp(file->path, path) == 0)
            return file;
    struct searched_file *file =
        vector_push(&function->files, (struct searched_file){.path = string_copy(path)});
    search(file, function->name);
    return file;
}

// A line of /proc/PID/maps is "START-END rwxp OFFSET DEVICE INODE PATH".
static size_t find_in_mapping(struct function_entries *function, char *line, uint64_t *addresses,
                              size_t count, size_t room) {
    line[strcspn(line, "\n")] = '\0';
    const char *path = strchr(line, '/');
    uint64_t start = strtoull(line, &line, 16);
    uint64_t end = strtoull(line + 1, &line, 16);
    if (!path || line[3] != 'x')
        return count;
    uint64_t first = strtoull(line + 5, NULL, 16);
    const struct searched_file *file = searched(function, path);
    vector_each (offset, &file->offsets)
        if (*offset - first < end - start && count++ < room)
            addresses[count - 1] = start + *offset - first;
    return count;
}

size_t function_entries_find(struct function_entries *function, pid_t task, uint64_t *addresses,
                             size_t room) {
    // By way of the task, so that a maps_watch does not take this for the program's doing.
    char *path = string_format("/proc/%d/task/%d/maps", task, task), *line = NULL;
    FILE *maps = fopen(path, "re");
    size_t count = 0, size;
    while (maps && getline(&line, &size, maps) > 0)
        count = find_in_mapping(function, line, addresses, count, room);
    if (maps)
        fclose(maps);
    free(line);
    free(path);
    return count;
}

void function_entries_free(struct function_entries *function) {
    vector_each (file, &function->files) {
        free(file->path);
        vector_free(&file->offsets);
    }
    vector_free(&function->files);
}
