#include "symbols/perf_map.h"

#include "symbols/search.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static int by_start(const void *left, const void *right) {
    const struct perf_map_entry *a = left, *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return a->order < b->order ? -1 : 1;
}

static void add_line(struct perf_map *map, char *line) {
    char *rest;
    uint64_t start = strtoull(line, &rest, 16), size = strtoull(rest, &rest, 16);
    rest += strspn(rest, " \t");
    rest[strcspn(rest, "\r\n")] = '\0';
    if (size && *rest)
        vector_push(&map->entries,
                    (struct perf_map_entry){start, size, map->entries.count, string_copy(rest)});
}

void perf_map_load(struct perf_map *map, pid_t pid) {
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", pid);
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    if (!file)
        return;
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, file) > 0;)
        add_line(map, line);
    free(line);
    fclose(file);
    vector_sort(&map->entries, by_start);
}

const struct perf_map_entry *perf_map_find(const struct perf_map *map, uint64_t address) {
    const struct perf_map_entry *all = map->entries.items;
    size_t count = all ? count_up_to(&all->start, map->entries.count, sizeof *all, address) : 0;
    const struct perf_map_entry *entry = count ? &all[count - 1] : NULL;
    return entry && address - entry->start < entry->size ? entry : NULL;
}

void perf_map_free(struct perf_map *map) {
    vector_each (entry, &map->entries)
        free(entry->name);
    vector_free(&map->entries);
}
