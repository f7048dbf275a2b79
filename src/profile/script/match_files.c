// A file on this machine is trusted if it has the sampled functions where the text has them.
#include "profile/script/sites.h"
#include "symbols/lines.h"

#include <sys/stat.h>

struct local_file {
    struct image *image;
    struct map symbols; // from a key to an index plus one
    uint32_t *next;     // for each symbol, another with its key, plus one
};

static void index_symbols(struct local_file *file) {
    struct symbol_list list = image_functions(file->image);
    file->next = memory_new(list.count, sizeof *file->next);
    for (size_t i = 0; i < list.count; i++) {
        uint64_t key = script_function_key(list.items[i].name);
        file->next[i] = (uint32_t)map_get(&file->symbols, key);
        map_set(&file->symbols, key, i + 1);
    }
}

enum symbol_match {
    NO_SUCH_SYMBOL,
    ELSEWHERE,
    FOUND,
};

static enum symbol_match find_place(const struct local_file *file, const struct script_place *place,
                                    const char *name, uint64_t *address) {
    enum symbol_match finding = NO_SUCH_SYMBOL;
    for (uint64_t link = map_get(&file->symbols, script_function_key(name)); link;
         link = file->next[link - 1]) {
        const struct symbol *symbol = &image_functions(file->image).items[link - 1];
        bool has_offset = place->offset != SCRIPT_NO_OFFSET;
        uint64_t offset =
            has_offset ? place->offset : (place->address - symbol->address) % SMALLEST_PAGE;
        if (!has_offset && symbol->size > SMALLEST_PAGE)
            return NO_SUCH_SYMBOL;
        finding = ELSEWHERE;
        if ((!has_offset || script_place_starts_at(place, symbol->address)) &&
            (offset < symbol->size + place->is_caller || !symbol->size)) {
            *address = symbol->address + offset;
            return FOUND;
        }
    }
    return finding;
}

// Gives how many sampled places were found, or -1 if one contradicts the file.
static long find_places(const struct local_file *file, const struct perf_script *script,
                        uint32_t module, struct local_place *found) {
    long count = 0;
    for (size_t i = 0; i < script->places.count; i++) {
        const struct script_place *place = &script->places.items[i];
        if (place->module != module || !place->symbol)
            continue;
        enum symbol_match finding =
            find_place(file, place, script_name(script, place->symbol), &found[i].address);
        if (finding == ELSEWHERE && !place->is_caller)
            return -1;
        found[i].is_known = finding == FOUND;
        count += finding == FOUND;
    }
    return count;
}

static void add_lines(struct profile *profile, struct image *image,
                      const struct perf_script *script, uint32_t module,
                      struct local_place *found) {
    struct lines *lines = lines_open(image, true);
    for (size_t i = 0; i < script->places.count; i++) {
        if (script->places.items[i].module != module || !found[i].is_known)
            continue;
        found[i].build_id = profile_intern(profile, image_build_id(image));
        uint64_t address = found[i].address - script->places.items[i].is_caller;
        struct source_line line = lines ? lines_at(lines, address) : (struct source_line){0};
        found[i].inlined = profile_intern(profile, line.inlined);
        found[i].path = profile_intern(profile, line.file);
        found[i].line = line.line;
    }
    lines_close(lines);
}

static void add_variables(struct profile *profile, struct image *image, const char *path) {
    if (!profile->objects.count)
        vector_push(
            &profile->objects,
            (struct profile_object){DATA_UNKNOWN, .name = profile_intern(profile, "[unknown]")});
    struct symbol_list list = image_variables(image);
    for (const struct symbol *symbol = list.items; symbol < list.items + list.count; symbol++) {
        if (!symbol->size || (symbol > list.items && symbol[-1].address == symbol->address))
            continue;
        char *name = symbol_demangle(symbol->name);
        vector_push(&profile->spans, (struct profile_span){symbol->address, symbol->size,
                                                           (uint32_t)profile->objects.count});
        vector_push(&profile->objects,
                    (struct profile_object){DATA_VARIABLE, profile_intern(profile, name),
                                            profile_intern(profile, path), .size = symbol->size});
        free(name);
    }
}

static bool has_accesses(const struct perf_script *script) {
    vector_each (event, &script->measurement.sampled)
        if (event->accesses.count)
            return true;
    return false;
}

static void match_file(struct profile *profile, const struct perf_script *script, uint32_t module,
                       struct local_place *found, struct script_notes *notes) {
    const char *path = script_name(script, module);
    struct stat status;
    struct local_file file = {0};
    if (*path != '/' || stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        !(file.image = image_open(path, &(struct error){0})))
        return;
    index_symbols(&file);
    long count = find_places(&file, script, module, found);
    if (count > 0)
        add_lines(profile, file.image, script, module, found);
    if (count > 0 && has_accesses(script))
        add_variables(profile, file.image, path);
    for (size_t i = 0; count < 0 && i < script->places.count; i++)
        if (script->places.items[i].module == module)
            found[i] = (struct local_place){0};
    if (count < 0 && !strstr(basename(path), ".so")) // another machine has other libraries
        script_note(notes, "'%s' is not the build that was sampled, so its lines are not used",
                    path);
    map_free(&file.symbols);
    free(file.next);
    image_close(file.image);
}

struct local_place *script_match_files(struct profile *profile, const struct perf_script *script,
                                       struct script_notes *notes) {
    struct local_place *found = memory_new(script->places.count, sizeof *found);
    bool *sought = memory_new(script->names.count, sizeof *sought);
    vector_each (place, &script->places) {
        if (place->symbol && !sought[place->module]) {
            sought[place->module] = true;
            match_file(profile, script, place->module, found, notes);
        }
    }
    free(sought);
    return found;
}
