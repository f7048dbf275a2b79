// Looks up addresses in compilation units, through one session of libdw. That is for one thread,
// and keeps all that it has decoded until it ends.
#pragma once

#include "base/map.h"
#include "symbols/line_query.h"
#include "symbols/spans.h"

// The strings and callers that lookups gave, which outlive the reader.
struct line_strings {
    VECTOR(void *) all;
};

struct line_reader {
    Dwarf *dwarf;
    struct line_strings *strings;
    struct map inlines; // a unit's address in memory -> struct spans *
    struct map calls;   // the span of an inlined call -> struct source_line *
    struct map lambdas; // the address of one that was not inlined -> its name
    struct map paths;   // libdw's string -> the full path
    struct map
        names; // libdw's string, or an inlined call's address in memory -> the demangled name
};

// False if the file has no DWARF that can be read.
bool line_reader_open(struct line_reader *reader, Elf *elf, struct line_strings *strings);
void line_reader_close(struct line_reader *reader);

void line_reader_look_up(struct line_reader *reader, Dwarf_Die *unit, struct line_query *query);
// The calls that were inlined in a unit.
const struct spans *line_reader_inlines(struct line_reader *reader, Dwarf_Die *unit);
// As mangled, or NULL.
const char *inlined_function_name(const struct span *inlined);
