// The rows of `sim --each --csv`. Addresses and offsets count bytes.
#include "cli/each/each.h"

#include "profile/counts.h"

#include <inttypes.h>

void each_write_heading(FILE *csv) {
    fputs("n,kind,address,level,tag,set,offset,outcome,class,victim,writeback,victim_hit,core,bus,"
          "states\n",
          csv);
}

static void write_address(FILE *out, bool known, uint64_t address) {
    if (known)
        fprintf(out, "0x%" PRIx64, address);
    putc(',', out);
}

void each_write_rows(const struct each_report *report, const struct observed_access *access) {
    FILE *out = report->csv;
    for (size_t i = 0; i < access->lookup_count; i++) {
        const struct observed_lookup *lookup = &access->lookups[i];
        struct level_geometry level =
            level_geometry_of(report->machine, lookup->is_tlb, lookup->level);
        struct address_fields fields =
            address_fields_of(level_for_page(level, lookup->huge), lookup->address);
        fprintf(out, "%" PRIu64 ",%s,0x%" PRIx64 ",%s,0x%" PRIx64 ",%" PRIu64 ",%" PRIu64 ",%s,%s,",
                report->accesses, each_kind(access, lookup), lookup->address, level.name,
                fields.tag, fields.set, fields.offset, lookup->missed ? "miss" : "hit",
                lookup->class < MISS_CLASSES ? miss_class_names[lookup->class] : "");
        write_address(out, lookup->evicted, lookup->victim);
        write_address(out, lookup->wrote_back, lookup->written);
        fprintf(out, "%d,%u,%s%s,", lookup->in_victim_cache, access->thread, each_bus(access),
                access->flushed ? "+Flush" : "");
        for (const char *state = access->states ?: ""; *state; state++)
            putc(*state == ' ' ? '-' : *state, out);
        putc('\n', out);
    }
}
