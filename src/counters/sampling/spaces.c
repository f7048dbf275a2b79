#include "counters/sampling/spaces.h"

#include "base/ranges.h"

#include <string.h>

static void delete_ranges(struct ranges *ranges) {
    if (ranges)
        ranges_free(ranges);
    free(ranges);
}

static struct ranges *ranges_of(const struct spaces *spaces, pid_t process) {
    return map_get_pointer(&spaces->processes, (uint64_t)process);
}

void spaces_start(struct spaces *spaces, pid_t process, pid_t parent) {
    struct ranges *ranges = memory_new(1, sizeof *ranges);
    const struct ranges *inherited = ranges_of(spaces, parent);
    if (inherited)
        *ranges = ranges_copy(inherited);
    delete_ranges(ranges_of(spaces, process));
    map_set_pointer(&spaces->processes, (uint64_t)process, ranges);
}

static const char *keep_path(struct spaces *spaces, const char *path) {
    vector_each (kept, &spaces->paths)
        if (strcmp(*kept, path) == 0)
            return *kept;
    return *vector_push(&spaces->paths, string_copy(path));
}

static bool are_equal(const struct sampled_mapping *a, const struct sampled_mapping *b) {
    return a->start == b->start && a->length == b->length && a->offset == b->offset &&
           a->path == b->path && a->shared == b->shared;
}

void spaces_map(struct spaces *spaces, pid_t process, const struct sampled_mapping *mapping) {
    if (!ranges_of(spaces, process))
        spaces_start(spaces, process, 0);
    struct sampled_mapping added = *mapping;
    added.path = keep_path(spaces, mapping->path);
    // An allocator may make the same mapping without end.
    const struct sampled_mapping *kept = spaces_find(spaces, process, added.start);
    if (!kept || !are_equal(kept, &added))
        kept = vector_push(&spaces->mappings, added);
    ranges_set(ranges_of(spaces, process), added.start, range_end(added.start, added.length),
               (uint32_t)(kept - spaces->mappings.items) + 1);
}

const struct sampled_mapping *spaces_find(const struct spaces *spaces, pid_t process,
                                          uint64_t address) {
    const struct ranges *ranges = ranges_of(spaces, process);
    const struct range *range = ranges ? ranges_find(ranges, address) : NULL;
    return range ? &spaces->mappings.items[range->value - 1] : NULL;
}

void spaces_free(struct spaces *spaces) {
    map_each (entry, &spaces->processes)
        delete_ranges((struct ranges *)(uintptr_t)entry->value);
    vector_free(&spaces->mappings);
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
