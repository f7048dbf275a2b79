#include "symbols/array_type.h"

#include <dwarf.h>
#include <stdbool.h>

enum {
    DEEPEST = 32, // scopes, or types within types
};

static bool is_at(Dwarf_Die *variable, uint64_t address) {
    Dwarf_Attribute location, indexed;
    Dwarf_Op *operations;
    size_t count;
    if (!dwarf_attr(variable, DW_AT_location, &location) ||
        dwarf_getlocation(&location, &operations, &count) != 0 || count != 1)
        return false;
    Dwarf_Addr found = operations->number;
    if (operations->atom == DW_OP_addrx || operations->atom == DW_OP_GNU_addr_index)
        return dwarf_getlocation_attr(&location, operations, &indexed) == 0 &&
               dwarf_formaddr(&indexed, &found) == 0 && found == address;
    return operations->atom == DW_OP_addr && found == address;
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is limited
static bool find_variable(Dwarf_Die *scope, uint64_t address, unsigned depth, Dwarf_Die *found) {
    Dwarf_Die child;
    for (int end = depth == DEEPEST || dwarf_child(scope, &child); !end;
         end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_variable && is_at(&child, address)) {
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
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(entry, DW_AT_type, &attribute), type) &&
           dwarf_peel_type(type, type) == 0;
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

static uint64_t number_in(Dwarf_Die *entry, unsigned name, uint64_t otherwise) {
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    return dwarf_formudata(dwarf_attr(entry, name, &attribute), &value) == 0 ? value : otherwise;
}

static uint64_t length_of(Dwarf_Die *range, uint64_t first_index) {
    uint64_t low = number_in(range, DW_AT_lower_bound, first_index);
    return number_in(range, DW_AT_count, number_in(range, DW_AT_upper_bound, low - 1) - low + 1);
}

// A row is the dimension whose elements are neighbours: the last, or in Fortran the first.
static struct array_type shape_of(Dwarf_Die type, uint64_t first_index) {
    uint64_t row = 0;
    unsigned dimensions = 0;
    for (unsigned depth = 0; depth < DEEPEST; depth++) {
        unwrap(&type);
        if (dwarf_tag(&type) != DW_TAG_array_type)
            break;
        bool by_columns = number_in(&type, DW_AT_ordering, DW_ORD_row_major) == DW_ORD_col_major;
        Dwarf_Die range;
        for (int end = dwarf_child(&type, &range); !end; end = dwarf_siblingof(&range, &range))
            if (!dimensions++ || !by_columns)
                row = length_of(&range, first_index);
        if (!type_of(&type, &type))
            return (struct array_type){0};
    }
    return (struct array_type){dimensions ? size_of(&type) : 0, dimensions > 1 ? row : 0};
}

struct array_type array_type_at(Dwarf *dwarf, uint64_t address) {
    Dwarf_Die unit, split, variable, type;
    uint8_t kind;
    for (Dwarf_CU *each = NULL;
         dwarf_get_units(dwarf, each, &each, NULL, &kind, &unit, &split) == 0;) {
        Dwarf_Die *scope = kind == DW_UT_skeleton && split.addr ? &split : &unit;
        if (!find_variable(scope, address, 0, &variable) || !type_of(&variable, &type))
            continue;
        Dwarf_Sword first_index = 0;
        dwarf_default_lower_bound(dwarf_srclang(scope), &first_index);
        return shape_of(type, (uint64_t)first_index);
    }
    return (struct array_type){0};
}
