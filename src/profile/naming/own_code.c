#include "profile/naming/own_code.h"

#include "base/hash.h"
#include "profile/naming/source.h"
#include "profile/own_line.h"
#include "symbols/lambdas.h"
#include "symbols/symbols.h"

static const uint32_t several = UINT32_MAX;

// The name of the user's outermost function at a site, or 0.
static uint32_t outermost_own(const struct profile *profile, const struct profile_site *site) {
    uint32_t name = 0;
    for (struct own_line line = profile_own_line(profile, site); line.file;
         line = profile_outer_own_line(profile, site, line))
        name = line.function;
    return name;
}

void own_code_label_functions(struct profile *profile) {
    uint32_t *held = memory_new(profile->functions.count, sizeof *held);
    vector_each (site, &profile->sites) {
        uint32_t *known = &held[site->function];
        uint32_t name = *known == several || !site->call ? 0 : outermost_own(profile, site);
        if (name)
            *known = !*known || *known == name ? name : several;
    }
    for (size_t i = 0; i < profile->functions.count; i++) {
        struct profile_function *function = &profile->functions.items[i];
        if (function->label || held[i] == several ||
            !name_is_of_lambda(profile_name(profile, held[i])))
            continue;
        char *shorter = symbol_shorten(profile_name(profile, function->name), 0);
        char *label = string_format("%s [%s]", shorter, profile_name(profile, held[i]));
        function->label = profile_intern(profile, label);
        free(label);
        free(shorter);
    }
    free(held);
}

static int by_place(const void *left, const void *right) {
    const struct profile_line *a = left, *b = right;
    if (a->file != b->file)
        return a->file < b->file ? -1 : 1;
    return a->line < b->line ? -1 : 1;
}

static uint64_t checksum_of(const char *text) {
    uint64_t hash = hash_text("");
    for (; *text; text++)
        if (*text != ' ' && *text != '\t')
            hash = hash_more(hash, text, 1);
    return (uint32_t)(hash ^ hash >> 32);
}

static void list_own_lines(struct profile *profile) {
    struct map listed = {0};
    vector_each (site, &profile->sites) {
        for (struct own_line own = profile_own_line(profile, site); own.file;
             own = profile_outer_own_line(profile, site, own)) {
            uint64_t key = (uint64_t)own.file << 32 | own.line;
            if (!profile->files.items[own.file].checksum || map_get(&listed, key))
                continue;
            map_set(&listed, key, 1);
            vector_push(&profile->lines, (struct profile_line){own.file, own.line, 0});
        }
    }
    map_free(&listed);
    vector_sort(&profile->lines, by_place);
}

void own_code_add_checksums(struct profile *profile) {
    list_own_lines(profile);
    struct source source = {0};
    uint32_t file = 0;
    vector_each (line, &profile->lines) {
        if (line->file != file) {
            source_free(&source);
            source_read(&source, profile_file_path(profile, file = line->file));
        }
        if (line->line && line->line <= source.lines.count)
            line->checksum = checksum_of(source.lines.items[line->line - 1]);
    }
    source_free(&source);
}
