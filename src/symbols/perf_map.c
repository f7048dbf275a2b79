#include "symbols/perf_map.h"

#include "base/vector.h"
#include "symbols/search.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

struct perf_map {
    VECTOR(struct perf_map_entry) entries;
};

static const char path_start[] = "[generated";

struct lineage lineage_of_child(const struct lineage *parent, pid_t child) {
    struct lineage lineage = {{child}};
    memcpy(lineage.pids + 1, parent->pids, sizeof lineage.pids - sizeof child);
    return lineage;
}

struct generated_path lineage_to_path(const struct lineage *lineage) {
    struct generated_path path;
    char *end = stpcpy(path.text, path_start);
    for (size_t i = 0; i < COUNT_OF(lineage->pids) && lineage->pids[i]; i++)
        end += sprintf(end, ":%d", lineage->pids[i]);
    stpcpy(end, "]");
    return path;
}

bool lineage_from_path(const char *path, struct lineage *lineage) {
    *lineage = (struct lineage){{0}};
    if (strncmp(path, path_start, strlen(path_start)) != 0)
        return false;
    char *rest = (char *)path + strlen(path_start);
    for (size_t i = 0; i < COUNT_OF(lineage->pids) && *rest == ':'; i++)
        lineage->pids[i] = (pid_t)strtol(rest + 1, &rest, 10);
    return strcmp(rest, "]") == 0;
}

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

static void load(struct perf_map *map, pid_t pid) {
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

static const struct perf_map_entry *find(const struct perf_map *map, uint64_t address) {
    const struct perf_map_entry *all = map->entries.items;
    size_t count = all ? count_up_to(&all->start, map->entries.count, sizeof *all, address) : 0;
    const struct perf_map_entry *entry = count ? &all[count - 1] : NULL;
    return entry && address - entry->start < entry->size ? entry : NULL;
}

const struct perf_map_entry *perf_maps_find(struct perf_maps *maps, const struct lineage *lineage,
                                            uint64_t address) {
    const struct perf_map_entry *entry = NULL;
    for (size_t i = 0; !entry && i < COUNT_OF(lineage->pids) && lineage->pids[i] > 0; i++) {
        struct perf_map *map = map_get_pointer(&maps->by_pid, (uint64_t)lineage->pids[i]);
        if (!map) {
            map = memory_new(1, sizeof *map);
            load(map, lineage->pids[i]);
            map_set_pointer(&maps->by_pid, (uint64_t)lineage->pids[i], map);
        }
        entry = find(map, address);
    }
    return entry;
}

void perf_maps_free(struct perf_maps *maps) {
    map_each (known, &maps->by_pid) {
        struct perf_map *map = (struct perf_map *)(uintptr_t)known->value;
        vector_each (entry, &map->entries)
            free(entry->name);
        vector_free(&map->entries);
        free(map);
    }
    map_free(&maps->by_pid);
}
