#include "symbols/spans.h"

#include "symbols/search.h"

void spans_add(struct spans *spans, Dwarf_Die *entry) {
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(entry, at, &base, &start, &end)) > 0;)
        if (start != 0 && start < end) // the linker leaves discarded code at 0
            vector_push(&spans->all, (struct span){start, end, spans->all.count, NULL, *entry});
}

static int outer_first(const void *left, const void *right) {
    const struct span *a = left, *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return a->order < b->order ? -1 : 1;
}

static const struct span *innermost(const struct span *span, uint64_t address) {
    while (span && span->end <= address)
        span = span->around;
    return span;
}

void spans_finish(struct spans *spans) {
    vector_sort(&spans->all, outer_first);
    struct span *all = spans->all.items;
    for (size_t i = 1; i < spans->all.count; i++)
        all[i].around = innermost(&all[i - 1], all[i].start);
}

const struct span *spans_find(const struct spans *spans, uint64_t address) {
    const struct span *all = spans->all.items;
    size_t count = all ? count_up_to(&all->start, spans->all.count, sizeof *all, address) : 0;
    return count ? innermost(&all[count - 1], address) : NULL;
}
