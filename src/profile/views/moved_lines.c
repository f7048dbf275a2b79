// As in a patience diff: a text that each version has once is the same line, and so are equal
// neighbours of such lines. A line that was edited moves as far as the one before it.
#include "profile/views/moved_lines.h"

#include <ctype.h>
#include <string.h>

struct known_line {
    uint32_t number;
    uint64_t checksum;
    struct known_line *match; // in the other version
};

typedef VECTOR(struct known_line) line_list;

struct moved_file {
    const char *name; // without its folder
    line_list old, new;
};

static int by_number(const void *left, const void *right) {
    const struct known_line *a = left, *b = right;
    return (a->number > b->number) - (a->number < b->number);
}

// Rows are named without folders, so a name that two files have tells nothing, and gives 0.
static uint32_t file_named(const struct profile *profile, const char *name) {
    uint32_t found = 0;
    for (uint32_t i = 1; i < profile->files.count; i++) {
        if (strcmp(basename(profile_file_path(profile, i)), name) != 0)
            continue;
        if (found && profile->files.items[found].checksum != profile->files.items[i].checksum)
            return 0;
        found = found ?: i;
    }
    return found;
}

// With the same file under another spelling of its path.
static line_list lines_of(const struct profile *profile, const char *name) {
    line_list lines = {0};
    struct map listed = {0};
    vector_each (line, &profile->lines) {
        if (strcmp(basename(profile_file_path(profile, line->file)), name) != 0 ||
            map_get(&listed, line->line))
            continue;
        map_set(&listed, line->line, 1);
        vector_push(&lines, (struct known_line){line->line, line->checksum, NULL});
    }
    map_free(&listed);
    vector_sort(&lines, by_number);
    return lines;
}

static const uint64_t repeated = UINT64_MAX;

// By checksum: an index plus one, or `repeated`.
static struct map index_unmatched(const line_list *lines) {
    struct map index = {0};
    for (size_t i = 0; i < lines->count; i++)
        if (!lines->items[i].match)
            map_set(&index, lines->items[i].checksum,
                    map_get(&index, lines->items[i].checksum) ? repeated : i + 1);
    return index;
}

static void match(struct known_line *old, struct known_line *new) {
    if (!old->match && !new->match && old->checksum == new->checksum) {
        old->match = new;
        new->match = old;
    }
}

static void match_unique(struct moved_file *file) {
    struct map old = index_unmatched(&file->old), new = index_unmatched(&file->new);
    map_each (entry, &old) {
        uint64_t other = map_get(&new, entry->key);
        if (entry->value != repeated && other && other != repeated)
            match(&file->old.items[entry->value - 1], &file->new.items[other - 1]);
    }
    map_free(&old);
    map_free(&new);
}

static void match_neighbours(struct moved_file *file) {
    struct known_line *old = file->old.items, *new = file->new.items;
    for (size_t i = 1; i < file->old.count; i++)
        if (old[i - 1].match && old[i - 1].match + 1 < new + file->new.count)
            match(&old[i], old[i - 1].match + 1);
    for (size_t i = file->old.count; i-- > 1;)
        if (old[i].match && old[i].match > new)
            match(&old[i - 1], old[i].match - 1);
}

struct moved_lines moved_lines_between(const struct profile *old, const struct profile *new) {
    struct moved_lines moved = {0};
    for (uint32_t i = 1; old->lines.count && i < old->files.count; i++) {
        const char *name = basename(profile_file_path(old, i));
        uint32_t later = file_named(new, name);
        if (!later || old->files.items[i].checksum == new->files.items[later].checksum ||
            file_named(old, name) != i)
            continue;
        struct moved_file *file = vector_push(
            &moved.files, (struct moved_file){name, lines_of(old, name), lines_of(new, name)});
        for (int round = 0; round < 2; round++) {
            match_unique(file);
            match_neighbours(file);
        }
    }
    return moved;
}

// 0 if the line is gone, and another has taken its place.
static uint32_t new_number(const struct moved_file *file, uint32_t number) {
    const struct known_line *anchor = NULL;
    vector_each (line, &file->old)
        if (line->match && (!anchor || line->number <= number))
            anchor = line;
    if (!anchor)
        return number;
    int64_t moved = (int64_t)number + anchor->match->number - anchor->number;
    vector_each (line, &file->new)
        if (line->number == moved && line->match && line->match->number != number)
            return 0;
    return moved > 0 ? (uint32_t)moved : 0;
}

static const struct moved_file *file_before(const struct moved_lines *moved, const char *name,
                                            const char *colon) {
    vector_each (file, &moved->files) {
        size_t length = strlen(file->name), room = (size_t)(colon - name);
        if (length <= room && memcmp(colon - length, file->name, length) == 0 &&
            (length == room || strchr(" (", name[room - length - 1])))
            return file;
    }
    return NULL;
}

char *moved_lines_rename(const struct moved_lines *moved, const char *name) {
    char *renamed = string_copy("");
    const char *rest = name;
    for (const char *colon = strchr(name, ':'); colon; colon = strchr(colon + 1, ':')) {
        const struct moved_file *file =
            isdigit((unsigned char)colon[1]) ? file_before(moved, name, colon) : NULL;
        char *end;
        uint32_t number = file ? (uint32_t)strtoul(colon + 1, &end, 10) : 0;
        if (!number)
            continue;
        number = new_number(file, number);
        char *longer = number
                           ? string_format("%s%.*s:%u", renamed, (int)(colon - rest), rest, number)
                           : string_format("%s (old)", name);
        free(renamed);
        if (!number)
            return longer;
        renamed = longer;
        rest = end;
    }
    char *whole = string_format("%s%s", renamed, rest);
    free(renamed);
    return whole;
}

void moved_lines_free(struct moved_lines *moved) {
    vector_each (file, &moved->files) {
        vector_free(&file->old);
        vector_free(&file->new);
    }
    vector_free(&moved->files);
}
