#include "counters/sampling/spaces.h"

#include <string.h>

// By address, and none overlap.
struct space {
    VECTOR(struct sampled_mapping) mappings;
};

static void space_delete(struct space *space) {
    if (space)
        vector_free(&space->mappings);
    free(space);
}

void spaces_start(struct spaces *spaces, pid_t process, pid_t parent) {
    struct space *space = memory_new(1, sizeof *space);
    const struct space *inherited = map_get_pointer(&spaces->processes, (uint64_t)parent);
    for (size_t i = 0; inherited && i < inherited->mappings.count; i++)
        vector_push(&space->mappings, inherited->mappings.items[i]);
    space_delete(map_get_pointer(&spaces->processes, (uint64_t)process));
    map_set_pointer(&spaces->processes, (uint64_t)process, space);
}

static const char *keep_path(struct spaces *spaces, const char *path) {
    vector_each (kept, &spaces->paths)
        if (strcmp(*kept, path) == 0)
            return *kept;
    return *vector_push(&spaces->paths, string_copy(path));
}

static uint64_t end_of(const struct sampled_mapping *mapping) {
    return mapping->start + mapping->length;
}

// The index of the first mapping that ends above the address.
static size_t first_reaching(const struct space *space, uint64_t address) {
    size_t low = 0, high = space->mappings.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (end_of(&space->mappings.items[middle]) > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static struct sampled_mapping part_of(struct sampled_mapping whole, uint64_t start, uint64_t end) {
    whole.offset += start - whole.start;
    whole.start = start;
    whole.length = end - start;
    return whole;
}

static void splice(struct space *space, size_t first, size_t end,
                   const struct sampled_mapping *pieces, size_t count) {
    size_t after = space->mappings.count - end;
    vector_reach(&space->mappings, first + count + after - 1);
    struct sampled_mapping *items = space->mappings.items;
    memmove(items + first + count, items + end, after * sizeof *items);
    memcpy(items + first, pieces, count * sizeof *items);
    space->mappings.count = first + count + after;
}

void spaces_map(struct spaces *spaces, pid_t process, const struct sampled_mapping *mapping) {
    if (!map_get(&spaces->processes, (uint64_t)process))
        spaces_start(spaces, process, 0);
    struct space *space = map_get_pointer(&spaces->processes, (uint64_t)process);
    const struct sampled_mapping *old = space->mappings.items;
    size_t first = first_reaching(space, mapping->start), end = first;
    while (end < space->mappings.count && old[end].start < end_of(mapping))
        end++;

    struct sampled_mapping pieces[3];
    size_t count = 0;
    if (first < end && old[first].start < mapping->start)
        pieces[count++] = part_of(old[first], old[first].start, mapping->start);
    pieces[count] = *mapping;
    pieces[count++].path = keep_path(spaces, mapping->path);
    if (first < end && end_of(&old[end - 1]) > end_of(mapping))
        pieces[count++] = part_of(old[end - 1], end_of(mapping), end_of(&old[end - 1]));
    splice(space, first, end, pieces, count);
}

const struct sampled_mapping *spaces_find(const struct spaces *spaces, pid_t process,
                                          uint64_t address) {
    const struct space *space = map_get_pointer(&spaces->processes, (uint64_t)process);
    if (!space)
        return NULL;
    size_t index = first_reaching(space, address);
    bool found = index < space->mappings.count && space->mappings.items[index].start <= address;
    return found ? &space->mappings.items[index] : NULL;
}

void spaces_free(struct spaces *spaces) {
    map_each (entry, &spaces->processes)
        space_delete((struct space *)(uintptr_t)entry->value);
    map_free(&spaces->processes);
    vector_each (path, &spaces->paths)
        free(*path);
    vector_free(&spaces->paths);
}

bool sampled_mapping_is_anonymous(const struct sampled_mapping *mapping) {
    const char *path = mapping->path;
    return !mapping->shared && (strcmp(path, "//anon") == 0 || strcmp(path, "[heap]") == 0 ||
                                strcmp(path, "[stack]") == 0 || strncmp(path, "[anon:", 6) == 0);
}
