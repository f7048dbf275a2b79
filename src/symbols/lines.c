#include "symbols/lines.h"

#include "base/parallel.h"
#include "symbols/debug_sections.h"
#include "symbols/image.h"
#include "symbols/line_reader.h"
#include "symbols/search.h"

#include <string.h>

// A batch is so many bytes of .debug_info, which libdw decodes into about four times as many. Each
// batch has to step over the units before its own, so their number is limited.
enum {
    BATCH_BYTES = 768 << 10,
    MOST_BATCHES = 64,
};

struct lines {
    struct image *image;
    Elf *elf;
    struct debug_sections decompressed;
    struct line_reader reader;
    struct line_strings strings;
    struct spans units; // from the units themselves, since clang writes no .debug_aranges
};

static size_t bytes_of_unit(struct lines *lines, Dwarf_Die *unit) {
    Dwarf_Off start = dwarf_dieoffset(unit) - dwarf_cuoffset(unit), end;
    bool known = dwarf_nextcu(lines->reader.dwarf, start, &end, NULL, NULL, NULL, NULL) == 0;
    return known ? end - start : 0;
}

struct lines *lines_open(struct image *image, bool system) {
    Elf *elf = image_dwarf_file(image, system);
    if (!elf)
        return NULL;
    struct lines *lines = memory_new(1, sizeof *lines);
    lines->image = image;
    lines->elf =
        debug_sections_decompress(&lines->decompressed, elf) ? lines->decompressed.elf : elf;
    if (!line_reader_open(&lines->reader, lines->elf, &lines->strings)) {
        lines_close(lines);
        return NULL;
    }
    Dwarf_Die entry;
    for (Dwarf_CU *unit = NULL;
         dwarf_get_units(lines->reader.dwarf, unit, &unit, NULL, NULL, &entry, NULL) == 0;)
        spans_add(&lines->units, &entry);
    spans_finish(&lines->units);
    return lines;
}

void lines_close(struct lines *lines) {
    if (!lines)
        return;
    vector_each (text, &lines->strings.all)
        free(*text);
    vector_free(&lines->strings.all);
    vector_free(&lines->units.all);
    line_reader_close(&lines->reader);
    debug_sections_free(&lines->decompressed);
    free(lines);
}

static struct source_line look_up(struct lines *lines, struct line_query query) {
    const struct span *home = spans_find(&lines->units, query.address);
    if (home) {
        Dwarf_Die unit = home->entry;
        line_reader_look_up(&lines->reader, &unit, &query);
    }
    return query.answer;
}

struct source_line lines_at(struct lines *lines, uint64_t address) {
    return look_up(lines, (struct line_query){.address = address});
}

struct source_line lines_of_author_at(struct lines *lines, uint64_t address) {
    return look_up(lines, (struct line_query){.address = address, .of_author = true});
}

struct array_type lines_array_type(struct lines *lines, uint64_t address) {
    return array_type_at(lines->reader.dwarf, address);
}

// Neighbouring queries in one unit.
struct query_run {
    Dwarf_Off unit;
    struct line_query *first, *end;
};

// The queries of some units, which one thread answers with a reader of its own.
struct batch {
    VECTOR(struct query_run) runs;
    size_t bytes;
    struct line_strings strings;
};

struct batches {
    struct lines *lines;
    VECTOR(struct batch) all;
    struct map of_unit; // by its offset; an index plus one
};

static struct batch *batch_of(struct batches *batches, Dwarf_Die unit) {
    size_t number = map_get(&batches->of_unit, dwarf_dieoffset(&unit));
    if (number)
        return &batches->all.items[number - 1];
    number = batches->all.count;
    if (!number || (batches->all.items[number - 1].bytes >= BATCH_BYTES && number < MOST_BATCHES))
        vector_reach(&batches->all, number++);
    else if (number == MOST_BATCHES)
        number = 1 + batches->of_unit.count % MOST_BATCHES;
    map_set(&batches->of_unit, dwarf_dieoffset(&unit), number);
    batches->all.items[number - 1].bytes += bytes_of_unit(batches->lines, &unit);
    return &batches->all.items[number - 1];
}

static void divide(struct batches *batches, struct line_query *queries, size_t count) {
    const struct span *previous = NULL;
    struct query_run *run = NULL;
    for (struct line_query *query = queries; query < queries + count; query++) {
        const struct span *home = spans_find(&batches->lines->units, query->address);
        if (home && home != previous) {
            Dwarf_Die unit = home->entry;
            struct batch *batch = batch_of(batches, unit);
            run =
                vector_push(&batch->runs, (struct query_run){dwarf_dieoffset(&unit), query, NULL});
        }
        if (home)
            run->end = query + 1;
        previous = home;
    }
}

static void answer_runs(struct line_reader *reader, const struct batch *batch) {
    vector_each (run, &batch->runs) {
        Dwarf_Die unit;
        if (dwarf_offdie(reader->dwarf, run->unit, &unit))
            for (struct line_query *query = run->first; query < run->end; query++)
                line_reader_look_up(reader, &unit, query);
    }
}

// The first batch uses the reader that has already been through all the units.
static void answer_batch(void *context, size_t index) {
    struct batches *batches = context;
    struct batch *batch = &batches->all.items[index];
    struct line_reader reader;
    if (index == 0) {
        answer_runs(&batches->lines->reader, batch);
    } else if (line_reader_open(&reader, batches->lines->elf, &batch->strings)) {
        answer_runs(&reader, batch);
        line_reader_close(&reader);
    }
}

void lines_answer(struct lines *lines, struct line_query *queries, size_t count) {
    struct batches batches = {.lines = lines};
    divide(&batches, queries, count);
    parallel_for(batches.all.count, answer_batch, &batches);
    vector_each (batch, &batches.all) {
        vector_each (text, &batch->strings.all)
            vector_push(&lines->strings.all, *text);
        vector_free(&batch->strings.all);
        vector_free(&batch->runs);
    }
    vector_free(&batches.all);
    map_free(&batches.of_unit);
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
    vector_each (span, &line_reader_inlines(&lines->reader, &unit)->all) {
        const char *name = inlined_function_name(span);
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
