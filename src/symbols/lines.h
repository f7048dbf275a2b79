// Source lines and inlined functions, from DWARF. A compilation unit is read when first needed.
#pragma once

#include "symbols/array_type.h"
#include "symbols/line_query.h"
#include "symbols/symbols.h"

struct lines;

// NULL if there is no debug data. A debug file that a system package installed is used only with
// `system`, since libc's takes tens of milliseconds to unpack. The image must outlive the lines.
struct lines *lines_open(struct image *image, bool system);
void lines_close(struct lines *lines);

struct source_line lines_at(struct lines *lines, uint64_t address);
// The same, but where the code was inlined from a system header, the line that called it.
struct source_line lines_of_author_at(struct lines *lines, uint64_t address);
// Of the variable at an address.
struct array_type lines_array_type(struct lines *lines, uint64_t address);
// Answers many queries, on all CPUs and in little memory. It is quickest if they are in the order
// of their addresses. Those outside the debug data are left as they are.
void lines_answer(struct lines *lines, struct line_query *queries, size_t count);
// Whether a function, named as for symbol_matches, was inlined into another: in the unit that holds
// `*address`, or with NULL in any.
bool lines_show_inlined(struct lines *lines, const char *wanted, const uint64_t *address);
