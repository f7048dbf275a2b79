// The rows of `sim --each` in the terminal, a page at a time.
#include "cli/each/each.h"

#include "profile/counts.h"

#include <inttypes.h>

enum {
    PAGE_ROWS = 1000
};

static bool has_states(const struct each_report *report) {
    return report->machine->protocol != PROTOCOL_INVALIDATE;
}

static void add_columns(struct each_report *report) {
    struct table *table = &report->rows;
    table_column(table, "n", COLUMN_NUMBER);
    if (report->has_threads)
        table_column(table, "core", COLUMN_NUMBER);
    table_column(table, "kind", COLUMN_WORD);
    table_column(table, each_unit(report) > 1 ? "word" : "address", COLUMN_NUMBER);
    if (report->has_levels)
        table_column(table, "level", COLUMN_WORD);
    table_column(table, "tag", COLUMN_NUMBER);
    table_column(table, "set", COLUMN_NUMBER);
    table_column(table, "offset", COLUMN_NUMBER);
    table_column(table, "outcome", COLUMN_WORD);
    table_column(table, "victim", COLUMN_WORD);
    if (has_states(report))
        table_column(table, "states", COLUMN_WORD);
}

void each_print_rows(struct each_report *report) {
    if (!report->rows.cells.count)
        return;
    table_print(&report->rows, report->terminal);
    putc('\n', report->terminal);
    report->rows = (struct table){0};
}

static void add_outcome(struct table *table, const struct observed_lookup *lookup) {
    if (lookup->class < MISS_CLASSES)
        table_format(table, "%s miss", miss_class_names[lookup->class]);
    else
        table_text(table, lookup->missed ? "miss" : "hit");
}

static void add_notes(struct each_report *report, const struct observed_lookup *lookup) {
    if (lookup->huge && lookup->missed)
        table_note(&report->rows, "a 2M page, whose offset is bits 20-0");
    if (lookup->in_victim_cache)
        table_note(&report->rows, "found in the victim cache");
    if (lookup->wrote_back && lookup->written != lookup->victim)
        table_note(&report->rows, "the line at %s leaves the victim cache, and is written back",
                   each_number(report, lookup->written / each_unit(report)).text);
}

// A row repeats nothing of the access that the one above it has.
static void add_row(struct each_report *report, const struct observed_access *access,
                    size_t index) {
    struct table *table = &report->rows;
    const struct observed_lookup *lookup = &access->lookups[index];
    struct level_geometry level = level_geometry_of(report->machine, lookup->is_tlb, lookup->level);
    struct address_fields fields =
        address_fields_of(level_for_page(level, lookup->huge), lookup->address);
    uint64_t unit = each_unit(report);
    bool first = !index && !access->continues;
    bool new_kind = !index || lookup[-1].cause != lookup->cause;
    table_format(table, "%.0" PRIu64, first ? report->accesses : 0);
    if (report->has_threads && first)
        table_count(table, access->thread);
    else if (report->has_threads)
        table_text(table, "");
    table_text(table, new_kind ? each_kind(access, lookup) : "");
    table_text(table, new_kind || lookup[-1].address != lookup->address
                          ? each_number(report, lookup->address / unit).text
                          : "");
    if (report->has_levels)
        table_text(table, level.name);
    table_text(table, each_number(report, fields.tag).text);
    table_format(table, "%" PRIu64, fields.set);
    table_format(table, "%" PRIu64, fields.offset / unit);
    add_outcome(table, lookup);
    table_format(
        table, "%s%s",
        lookup->evicted
            ? each_number(
                  report,
                  address_fields_of(level_for_page(level, lookup->victim_huge), lookup->victim).tag)
                  .text
            : "",
        lookup->wrote_back && lookup->written == lookup->victim ? "*" : "");
    if (has_states(report) && !index && access->states)
        table_format(table, "%s%s%s%s", access->states, access->bus ? " " : "", each_bus(access),
                     access->flushed ? "+Flush" : "");
    else if (has_states(report))
        table_text(table, "");
    add_notes(report, lookup);
}

void each_add_rows(struct each_report *report, const struct observed_access *access) {
    struct table *table = &report->rows;
    bool is_new_thread = access->thread && !report->has_threads;
    if (is_new_thread ||
        (!access->continues && table->cells.count >= PAGE_ROWS * table->columns.count))
        each_print_rows(report);
    report->has_threads |= is_new_thread;
    for (size_t i = 0; i < access->lookup_count; i++) {
        if (!table->columns.count)
            add_columns(report);
        add_row(report, access, i);
    }
}
