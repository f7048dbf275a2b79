#include "symbols/line_reader.h"

#include "symbols/lambdas.h"
#include "symbols/symbols.h"

#include <dwarf.h>
#include <errno.h>
#include <string.h>

enum {
    MAX_NESTING = 256
};

__attribute__((noreturn)) static void run_out_of_memory(void) {
    memory_exhausted();
}

bool line_reader_open(struct line_reader *reader, Elf *elf, struct line_strings *strings) {
    errno = 0;
    *reader = (struct line_reader){.dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL), strings};
    if (!reader->dwarf && errno == ENOMEM)
        memory_exhausted();
    if (reader->dwarf)
        dwarf_new_oom_handler(reader->dwarf, run_out_of_memory);
    return reader->dwarf;
}

void line_reader_close(struct line_reader *reader) {
    map_each (entry, &reader->inlines) {
        struct spans *spans = (struct spans *)(uintptr_t)entry->value;
        vector_free(&spans->all);
        free(spans);
    }
    map_free(&reader->inlines);
    map_free(&reader->calls);
    map_free(&reader->lambdas);
    map_free(&reader->paths);
    map_free(&reader->names);
    dwarf_end(reader->dwarf);
}

static const void *keep(struct line_reader *reader, struct map *known, const void *key,
                        void *answer) {
    map_set_pointer(known, (uintptr_t)key, answer);
    return *vector_push(&reader->strings->all, answer);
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

static void note_lambda(struct line_reader *reader, Dwarf_Die *function) {
    Dwarf_Addr base, start, end;
    if (dwarf_ranges(function, 0, &base, &start, &end) <= 0)
        return;
    char *name = lambda_name(function);
    if (name)
        keep(reader, &reader->lambdas, (void *)(uintptr_t)start, name);
}

static void collect_inlines(struct line_reader *reader, struct spans *spans, Dwarf_Die *parent,
                            bool local, int depth) {
    Dwarf_Die child;
    if (depth > MAX_NESTING || dwarf_child(parent, &child) != 0)
        return;
    do {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_inlined_subroutine)
            spans_add(spans, &child);
        if (tag == DW_TAG_subprogram)
            note_lambda(reader, &child);
        if (may_hold_code(tag) || (local && is_class(tag)))
            collect_inlines(reader, spans, &child, local || tag == DW_TAG_subprogram, depth + 1);
    } while (dwarf_siblingof(&child, &child) == 0);
}

const struct spans *line_reader_inlines(struct line_reader *reader, Dwarf_Die *unit) {
    struct spans *spans = map_get_pointer(&reader->inlines, (uintptr_t)unit->addr);
    if (!spans) {
        spans = memory_new(1, sizeof *spans);
        Dwarf_Die split = {0}; // -gsplit-dwarf keeps them in a .dwo file
        dwarf_cu_info(unit->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
        collect_inlines(reader, spans, split.addr ? &split : unit, false, 0);
        spans_finish(spans);
        map_set_pointer(&reader->inlines, (uintptr_t)unit->addr, spans);
    }
    return spans;
}

const char *inlined_function_name(const struct span *inlined) {
    Dwarf_Die entry = inlined->entry;
    const char *raw = text_attribute(&entry, DW_AT_linkage_name);
    return raw && symbol_is_mangled(raw) ? raw : text_attribute(&entry, DW_AT_name);
}

static const char *function_name(struct line_reader *reader, const struct span *inlined) {
    if (!inlined)
        return NULL;
    const char *name = map_get_pointer(&reader->names, (uintptr_t)inlined->entry.addr);
    const char *raw = name ? NULL : inlined_function_name(inlined);
    if (!raw)
        return name;
    Dwarf_Die entry = inlined->entry;
    char *lambda = lambda_name(&entry);
    if (lambda)
        return keep(reader, &reader->names, entry.addr, lambda);
    name = map_get_pointer(&reader->names, (uintptr_t)raw)
               ?: keep(reader, &reader->names, raw, symbol_demangle(raw));
    map_set_pointer(&reader->names, (uintptr_t)inlined->entry.addr, name);
    return name;
}

static const char *full_path(struct line_reader *reader, Dwarf_Die *unit, const char *file) {
    const char *known = map_get_pointer(&reader->paths, (uintptr_t)file);
    if (!file || known)
        return known;
    const char *folder = file[0] == '/' ? NULL : text_attribute(unit, DW_AT_comp_dir);
    const char *name = strncmp(file, "./", 2) == 0 ? file + 2 : file;
    return keep(reader, &reader->paths, file,
                folder && folder[0] == '/' ? string_format("%s/%s", folder, name)
                                           : string_copy(name));
}

static struct source_line call_line(struct line_reader *reader, Dwarf_Die *unit,
                                    const struct span *inlined) {
    Dwarf_Die entry = inlined->entry;
    Dwarf_Files *files;
    if (dwarf_getsrcfiles(unit, &files, NULL) != 0)
        return (struct source_line){0};
    const char *file = dwarf_filesrc(files, number_attribute(&entry, DW_AT_call_file), NULL, NULL);
    return (struct source_line){full_path(reader, unit, file),
                                function_name(reader, inlined->around),
                                (unsigned)number_attribute(&entry, DW_AT_call_line), NULL};
}

static const struct source_line *chain_of(struct line_reader *reader, Dwarf_Die *unit,
                                          const struct span *inlined) {
    const struct source_line *first = NULL, **link = &first;
    for (; inlined && !(*link = map_get_pointer(&reader->calls, (uintptr_t)inlined));
         inlined = inlined->around) {
        struct source_line *call = memory_new(1, sizeof *call);
        *call = call_line(reader, unit, inlined);
        *link = keep(reader, &reader->calls, inlined, call);
        link = &call->caller;
    }
    return first;
}

static bool is_system_header(const char *file) {
    return file && strncmp(file, "/usr/", 5) == 0 && strstr(file, "/include/");
}

void line_reader_look_up(struct line_reader *reader, Dwarf_Die *unit, struct line_query *query) {
    const struct span *inlined = spans_find(line_reader_inlines(reader, unit), query->address);
    struct source_line place = {.inlined = function_name(reader, inlined),
                                .caller = chain_of(reader, unit, inlined)};
    Dwarf_Line *row = dwarf_getsrc_die(unit, query->address);
    int number;
    if (row && dwarf_lineno(row, &number) == 0) {
        place.file = full_path(reader, unit, dwarf_linesrc(row, NULL, NULL));
        place.line = (unsigned)number;
    }
    while (query->of_author && place.caller && is_system_header(place.file))
        place = *place.caller;
    query->answer = place;
    query->lambda = query->of_author ? map_get_pointer(&reader->lambdas, query->address) : NULL;
}
