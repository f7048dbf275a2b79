#include "symbols/array_type.h"

#include "symbols/entry.h"

#include <dwarf.h>
#include <stdbool.h>

enum {
    DEEPEST = 32, // scopes, or types within types
};

// NOLINTNEXTLINE(misc-no-recursion): the depth is limited
static bool find_variable(Dwarf_Die *scope, uint64_t address, unsigned depth, Dwarf_Die *found) {
    Dwarf_Die child;
    for (int end = depth == DEEPEST || dwarf_child(scope, &child); !end;
         end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        uint64_t start;
        if (tag == DW_TAG_variable && entry_address(&child, &start) && start == address) {
            *found = child;
            return true;
        }
        if ((tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_subprogram ||
             tag == DW_TAG_lexical_block) &&
            find_variable(&child, address, depth + 1, found))
            return true;
    }
    return false;
}

// Without typedefs and qualifiers. `type` may be `entry`.
static bool type_of(Dwarf_Die *entry, Dwarf_Die *type) {
    return entry_type(entry, type) && dwarf_peel_type(type, type) == 0;
}

static uint64_t size_of(Dwarf_Die *type) {
    Dwarf_Word size;
    return dwarf_aggregate_size(type, &size) == 0 ? size : 0;
}

// Moves to the array that is all of a struct, if there is one.
static void unwrap(Dwarf_Die *type) {
    Dwarf_Die member, inner;
    if (dwarf_tag(type) != DW_TAG_structure_type && dwarf_tag(type) != DW_TAG_class_type)
        return;
    for (int end = dwarf_child(type, &member); !end; end = dwarf_siblingof(&member, &member)) {
        if (dwarf_tag(&member) == DW_TAG_member && type_of(&member, &inner) &&
            dwarf_tag(&inner) == DW_TAG_array_type && size_of(&inner) == size_of(type)) {
            *type = inner;
            return;
        }
    }
}

// A row is the dimension whose elements are neighbours: the last, or in Fortran the first.
static struct array_type shape_of(Dwarf_Die type) {
    uint64_t row = 0;
    unsigned dimensions = 0;
    for (unsigned depth = 0; depth < DEEPEST; depth++) {
        unwrap(&type);
        if (dwarf_tag(&type) != DW_TAG_array_type)
            break;
        bool by_columns = entry_number(&type, DW_AT_ordering, DW_ORD_row_major) == DW_ORD_col_major;
        Dwarf_Die range;
        for (int end = dwarf_child(&type, &range); !end; end = dwarf_siblingof(&range, &range))
            if (!dimensions++ || !by_columns)
                row = entry_length(&range);
        if (!type_of(&type, &type))
            return (struct array_type){0};
    }
    return (struct array_type){.element = dimensions ? size_of(&type) : 0,
                               .row = dimensions > 1 ? row : 0};
}

struct array_type array_type_at(Dwarf *dwarf, uint64_t address) {
    Dwarf_Die unit, split, variable, type;
    uint8_t kind;
    for (Dwarf_CU *each = NULL;
         dwarf_get_units(dwarf, each, &each, NULL, &kind, &unit, &split) == 0;) {
        Dwarf_Die *scope = kind == DW_UT_skeleton && split.addr ? &split : &unit;
        if (!find_variable(scope, address, 0, &variable) || !type_of(&variable, &type))
            continue;
        struct array_type array = shape_of(type);
        Dwarf_Attribute attribute;
        const char *directory = dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute));
        array.directory = directory ? directory : ".";
        array.file = entry_file(&variable);
        array.line = (unsigned)entry_number(&variable, DW_AT_decl_line, 0);
        if (!array.line)
            array.file = NULL;
        return array;
    }
    return (struct array_type){0};
}
