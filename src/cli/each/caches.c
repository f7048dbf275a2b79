// What `sim --each` says of the caches themselves: an address's fields, and their final contents.
#include "cli/each/each.h"

#include "cli/terminal/message.h"

#include <inttypes.h>

static void add_bits(struct table *table, unsigned lowest, unsigned count) {
    if (count > 1)
        table_format(table, "%u-%u", lowest + count - 1, lowest);
    else if (count)
        table_format(table, "%u", lowest);
    else
        table_text(table, "none");
}

static void add_fields(struct table *table, struct level_geometry level, uint64_t unit) {
    if (!level.sets)
        return;
    unsigned offset_bits = number_log2(level.line / unit), set_bits = number_log2(level.sets);
    table_text(table, level.name);
    table_count(table, level.sets);
    table_count(table, level.ways);
    table_count(table, level.line / unit);
    if (number_is_power_of_two(level.sets)) {
        table_format(table, "%u and up", offset_bits + set_bits);
        add_bits(table, offset_bits, set_bits);
    } else {
        table_format(table, "line / %u", level.sets);
        table_format(table, "line mod %u", level.sets);
    }
    add_bits(table, 0, offset_bits);
}

void each_print_fields(const struct each_report *report) {
    uint64_t unit = each_unit(report);
    const char *const titles[] = {"sets",     "ways",     unit > 1 ? "line words" : "line bytes",
                                  "tag bits", "set bits", "offset bits"};
    struct table table = {0};
    table_column(&table, "level", COLUMN_WORD);
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        table_column(&table, titles[i], COLUMN_NUMBER);
    for (unsigned level = 0; level < TLB_LEVELS; level++)
        add_fields(&table, level_geometry_of(report->machine, true, level), unit);
    for (unsigned level = 0; level < CACHE_LEVELS; level++)
        add_fields(&table, level_geometry_of(report->machine, false, level), unit);
    table_print(&table, report->terminal);
    putc('\n', report->terminal);
    if (report->csv)
        return;
    paragraph(report->terminal, "",
              "Addresses count %s%s. The victim is the tag that was "
              "replaced, with * if its line was dirty and so written back.%s",
              unit > 1 ? "words" : "bytes",
              report->decimal ? "" : ". They and the tags are hexadecimal, and the rest is decimal",
              report->machine->protocol == PROTOCOL_INVALIDATE
                  ? ""
                  : " The states are the line's in each core afterwards, from core 0 on.");
    putc('\n', report->terminal);
}

static void add_way(struct table *table, const struct each_report *report,
                    struct level_geometry level, const struct observed_way *way, uint32_t index) {
    uint64_t unit = each_unit(report), first = way->address / unit;
    level = level_for_page(level, way->huge);
    table_count(table, index / level.ways);
    table_count(table, index % level.ways);
    table_text(table, each_number(report, address_fields_of(level, way->address).tag).text);
    table_format(table, "%s%s%s", each_number(report, first).text, level.line > unit ? "-" : "",
                 level.line > unit ? each_number(report, first + level.line / unit - 1).text : "");
    table_text(table, way->state ? (char[]){way->state, '\0'} : way->dirty ? "dirty" : "");
}

void each_print_contents(const struct each_report *report,
                         const struct observed_contents *contents) {
    struct level_geometry level =
        level_geometry_of(report->machine, contents->is_tlb, contents->level);
    level.sets = contents->sets;
    level.ways = contents->ways;
    uint32_t used = 0, count = level.sets * level.ways;
    bool has_state = false;
    for (uint32_t i = 0; i < count; i++) {
        used += contents->all[i].valid;
        has_state |= contents->all[i].state || contents->all[i].dirty;
    }
    if (!used)
        return;
    struct table table = {0};
    table_column(&table, "set", COLUMN_NUMBER);
    table_column(&table, "way", COLUMN_NUMBER);
    table_column(&table, "tag", COLUMN_NUMBER);
    table_column(&table, each_unit(report) > 1 ? "words" : "addresses", COLUMN_WORD);
    table_column(&table, has_state ? "state" : "", COLUMN_WORD);
    for (uint32_t i = 0; i < count; i++)
        if (contents->all[i].valid)
            add_way(&table, report, level, &contents->all[i], i);
    fprintf(report->terminal, "Final contents of %s%s", level.name,
            contents->is_victim_cache ? "'s victim cache" : "");
    if (report->has_threads && (contents->is_tlb || contents->level != LEVEL_L3))
        fprintf(report->terminal, " in core %u", contents->thread);
    fprintf(report->terminal, ": %u of %u %s\n", used, count,
            contents->is_tlb ? "entries" : "lines");
    table_print(&table, report->terminal);
    putc('\n', report->terminal);
}
