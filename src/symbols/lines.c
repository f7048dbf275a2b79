#include "symbols/lines.h"

#include "base/map.h"
#include "symbols/image.h"
#include "symbols/search.h"
#include "symbols/spans.h"

#include <dwarf.h>
#include <errno.h>
#include <string.h>

enum {
    MAX_NESTING = 256
};

struct lines {
    struct image *image;
    Dwarf *dwarf;
    struct spans units; // from the units themselves, since clang writes no .debug_aranges
    struct map inlines; // a unit's address in memory -> struct spans *
    struct map paths;   // libdw's string -> the full path
    struct map names;   // libdw's string -> the demangled name
};

static bool has_dwarf(Elf *elf) {
    return image_find_section(elf, ".debug_info") || image_find_section(elf, ".zdebug_info");
}

__attribute__((noreturn)) static void run_out_of_memory(void) {
    memory_exhausted();
}

struct lines *lines_open(struct image *image, bool system) {
    Elf *elf = has_dwarf(image->elf) ? image->elf : image_debug_file(image);
    if (elf != image->elf && image->debug_is_system && !system)
        return NULL;
    errno = 0;
    Dwarf *dwarf = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
    if (!dwarf && errno == ENOMEM)
        memory_exhausted();
    if (!dwarf)
        return NULL;
    dwarf_new_oom_handler(dwarf, run_out_of_memory);
    struct lines *lines = memory_new(1, sizeof *lines);
    lines->image = image;
    lines->dwarf = dwarf;
    Dwarf_Die entry;
    for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &entry, NULL) == 0;)
        spans_add(&lines->units, &entry);
    spans_finish(&lines->units);
    return lines;
}

static void free_values(struct map *map) {
    map_each (entry, map)
        free((void *)(uintptr_t)entry->value);
    map_free(map);
}

void lines_close(struct lines *lines) {
    if (!lines)
        return;
    map_each (entry, &lines->inlines)
        vector_free(&((struct spans *)(uintptr_t)entry->value)->all);
    free_values(&lines->inlines);
    free_values(&lines->paths);
    free_values(&lines->names);
    vector_free(&lines->units.all);
    dwarf_end(lines->dwarf);
    free(lines);
}

static const char *text_attribute(Dwarf_Die *entry, unsigned name) {
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

static Dwarf_Word number_attribute(Dwarf_Die *entry, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    return dwarf_formudata(dwarf_attr(entry, name, &attribute), &value) == 0 ? value : 0;
}

static bool may_hold_code(int tag) {
    return tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine ||
           tag == DW_TAG_lexical_block || tag == DW_TAG_namespace || tag == DW_TAG_module ||
           tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
}

// A local class, such as a lambda's, holds the code of its methods.
static bool is_class(int tag) {
    return tag == DW_TAG_class_type || tag == DW_TAG_structure_type;
}

static void collect_inlines(struct spans *spans, Dwarf_Die *parent, bool local, int depth) {
    Dwarf_Die child;
    if (depth > MAX_NESTING || dwarf_child(parent, &child) != 0)
        return;
    do {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_inlined_subroutine)
            spans_add(spans, &child);
        if (may_hold_code(tag) || (local && is_class(tag)))
            collect_inlines(spans, &child, local || tag == DW_TAG_subprogram, depth + 1);
    } while (dwarf_siblingof(&child, &child) == 0);
}

static const struct spans *inlines_of(struct lines *lines, Dwarf_Die *unit) {
    struct spans *spans = map_get_pointer(&lines->inlines, (uintptr_t)unit->addr);
    if (!spans) {
        spans = memory_new(1, sizeof *spans);
        Dwarf_Die split = {0}; // -gsplit-dwarf keeps them in a .dwo file
        dwarf_cu_info(unit->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
        collect_inlines(spans, split.addr ? &split : unit, false, 0);
        spans_finish(spans);
        map_set_pointer(&lines->inlines, (uintptr_t)unit->addr, spans);
    }
    return spans;
}

static const char *raw_name(Dwarf_Die entry) {
    const char *raw = text_attribute(&entry, DW_AT_linkage_name);
    return raw && strncmp(raw, "_Z", 2) == 0 ? raw : text_attribute(&entry, DW_AT_name);
}

static const char *function_name(struct lines *lines, const struct span *inlined) {
    if (!inlined)
        return NULL;
    const char *raw = raw_name(inlined->entry);
    if (raw && !map_get(&lines->names, (uintptr_t)raw))
        map_set_pointer(&lines->names, (uintptr_t)raw, symbol_demangle(raw));
    return map_get_pointer(&lines->names, (uintptr_t)raw);
}

static const char *full_path(struct lines *lines, Dwarf_Die *unit, const char *file) {
    if (!file || file[0] == '/')
        return file;
    if (!map_get(&lines->paths, (uintptr_t)file)) {
        const char *folder = text_attribute(unit, DW_AT_comp_dir);
        const char *name = strncmp(file, "./", 2) == 0 ? file + 2 : file;
        map_set_pointer(&lines->paths, (uintptr_t)file,
                        folder && folder[0] == '/' ? string_format("%s/%s", folder, name)
                                                   : string_copy(name));
    }
    return map_get_pointer(&lines->paths, (uintptr_t)file);
}

static struct source_line call_line(struct lines *lines, Dwarf_Die *unit,
                                    const struct span *inlined) {
    Dwarf_Die entry = inlined->entry;
    Dwarf_Files *files;
    if (dwarf_getsrcfiles(unit, &files, NULL) != 0)
        return (struct source_line){0};
    const char *file = dwarf_filesrc(files, number_attribute(&entry, DW_AT_call_file), NULL, NULL);
    return (struct source_line){full_path(lines, unit, file), function_name(lines, inlined->around),
                                (unsigned)number_attribute(&entry, DW_AT_call_line)};
}

static bool is_system_header(const char *file) {
    return file && strncmp(file, "/usr/", 5) == 0 && strstr(file, "/include/");
}

static struct source_line look_up(struct lines *lines, uint64_t address, bool leave_headers) {
    const struct span *home = spans_find(&lines->units, address);
    if (!home)
        return (struct source_line){0};
    Dwarf_Die unit = home->entry;
    const struct span *inlined = spans_find(inlines_of(lines, &unit), address);
    struct source_line place = {.inlined = function_name(lines, inlined)};
    Dwarf_Line *row = dwarf_getsrc_die(&unit, address);
    int number;
    if (row && dwarf_lineno(row, &number) == 0) {
        place.file = full_path(lines, &unit, dwarf_linesrc(row, NULL, NULL));
        place.line = (unsigned)number;
    }
    for (; leave_headers && inlined && is_system_header(place.file); inlined = inlined->around)
        place = call_line(lines, &unit, inlined);
    return place;
}

struct source_line lines_at(struct lines *lines, uint64_t address) {
    return look_up(lines, address, false);
}

struct source_line lines_of_author_at(struct lines *lines, uint64_t address) {
    return look_up(lines, address, true);
}

// A copy inside the function itself, from recursion, runs while the function does.
static bool lies_in(struct lines *lines, uint64_t address, const char *wanted) {
    struct symbol_list functions = image_functions(lines->image);
    size_t count = functions.count ? count_up_to(&functions.items->address, functions.count,
                                                 sizeof *functions.items, address)
                                   : 0;
    if (!count)
        return true; // the linker has dropped that code
    const char *name = functions.items[count - 1].name;
    char *stem = string_format("%.*s", (int)strcspn(name, "."), name);
    bool matches = symbol_matches(stem, wanted);
    free(stem);
    return matches;
}

static bool unit_shows_inlined(struct lines *lines, Dwarf_Die unit, const char *wanted,
                               struct map *other_names) {
    vector_each (span, &inlines_of(lines, &unit)->all) {
        const char *name = raw_name(span->entry);
        if (!name || map_get(other_names, (uintptr_t)name))
            continue;
        if (!symbol_matches(name, wanted))
            map_set(other_names, (uintptr_t)name, 1);
        else if (!lies_in(lines, span->start, wanted))
            return true;
    }
    return false;
}

bool lines_show_inlined(struct lines *lines, const char *wanted, const uint64_t *address) {
    const struct span *home = address ? spans_find(&lines->units, *address) : NULL;
    struct map other_names = {0}, read_units = {0};
    bool shown = false;
    vector_each (unit, &lines->units.all) {
        if (shown || (address && unit != home) || map_get(&read_units, (uintptr_t)unit->entry.addr))
            continue;
        map_set(&read_units, (uintptr_t)unit->entry.addr, 1);
        shown = unit_shows_inlined(lines, unit->entry, wanted, &other_names);
    }
    map_free(&other_names);
    map_free(&read_units);
    return shown;
}
