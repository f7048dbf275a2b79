// Address ranges of DWARF entries, which may nest, and the innermost one at an address.
#pragma once

#include "base/vector.h"

#include <elfutils/libdw.h>

struct span {
    uint64_t start, end;
    size_t order;              // in which it was added: an entry comes before its children
    const struct span *around; // set by spans_finish
    Dwarf_Die entry;
};

struct spans {
    VECTOR(struct span) all;
};

void spans_add(struct spans *spans, Dwarf_Die *entry);
// Call it once, between adding and finding.
void spans_finish(struct spans *spans);
const struct span *spans_find(const struct spans *spans, uint64_t address);
