#include "symbols/types/locals.h"

#include <dwarf.h>

struct local_search {
    struct type_reader *reader;
    local_list found;
    Dwarf_Op frame_base;
};

static bool is_register(const Dwarf_Op *operation, uint8_t first) {
    return operation->atom >= first && operation->atom < first + EFFECT_REGISTERS;
}

// Reads an operation that adds a constant to a register.
static bool read_sum(const struct local_search *search, const Dwarf_Op *operation,
                     struct local *local) {
    local->offset = (int64_t)operation->number;
    if (local->offset != (int32_t)local->offset)
        return false;
    if (is_register(operation, DW_OP_breg0))
        local->reg = operation->atom - DW_OP_breg0;
    else if (operation->atom == DW_OP_fbreg && is_register(&search->frame_base, DW_OP_reg0))
        local->reg = search->frame_base.atom - DW_OP_reg0;
    else if (operation->atom == DW_OP_fbreg && search->frame_base.atom == DW_OP_call_frame_cfa)
        local->reg = LOCAL_IN_FRAME;
    else
        return false;
    return true;
}

static void add_piece(struct local_search *search, struct local local, const Dwarf_Op *operations,
                      size_t count) {
    if (count == 1 && read_sum(search, operations, &local)) {
        local.in_memory = true;
        local.offset -= (int64_t)local.first;
        vector_push(&search->found, local);
        return;
    }
    if (count == 1 && is_register(operations, DW_OP_reg0)) {
        local.reg = operations->atom - DW_OP_reg0;
        local.offset = 0;
    } else if (count != 2 || operations[1].atom != DW_OP_stack_value ||
               !read_sum(search, operations, &local) || local.reg == LOCAL_IN_FRAME) {
        return;
    }
    struct field_path path;
    if (data_type_locate(local.type, (int64_t)local.first, 0, &path) &&
        (local.type = type_read_target(search->reader, path.leaf)))
        vector_push(&search->found, local);
}

static void add_pieces(struct local_search *search, struct local local, const Dwarf_Op *operations,
                       size_t count) {
    size_t start = 0;
    for (size_t i = 0; i < count; i++) {
        if (operations[i].atom == DW_OP_bit_piece)
            return;
        if (operations[i].atom != DW_OP_piece)
            continue;
        local.size = (uint32_t)operations[i].number;
        add_piece(search, local, operations + start, i - start);
        local.first += local.size;
        start = i + 1;
    }
    if (!start)
        add_piece(search, local, operations, count);
}

static void add_variable(struct local_search *search, Dwarf_Die *variable, Dwarf_Die *scope) {
    Dwarf_Attribute location;
    if (!dwarf_attr(variable, DW_AT_location, &location))
        return;
    struct local local = {.type = type_read_of(search->reader, variable)};
    if (local.type->kind == TYPE_SCALAR)
        return;
    local.size = local.type->size;
    Dwarf_Addr base;
    Dwarf_Op *operations;
    size_t count;
    for (ptrdiff_t at = 0; (at = dwarf_getlocations(&location, at, &base, &local.start, &local.end,
                                                    &operations, &count)) > 0;) {
        if (local.end != (Dwarf_Addr)-1) {
            add_pieces(search, local, operations, count);
            continue;
        }
        for (ptrdiff_t i = 0; (i = dwarf_ranges(scope, i, &base, &local.start, &local.end)) > 0;)
            if (local.start < local.end)
                add_pieces(search, local, operations, count);
        break;
    }
}

// The record of a call declares the function, even if that is in another file.
static void add_result(struct local_search *search, Dwarf_Die *call) {
    Dwarf_Attribute attribute;
    Dwarf_Die callee;
    struct local local = {.reg = EFFECT_RESULT};
    bool standard = dwarf_tag(call) == DW_TAG_call_site;
    unsigned origin = standard ? DW_AT_call_origin : DW_AT_abstract_origin;
    unsigned after = standard ? DW_AT_call_return_pc : DW_AT_low_pc;
    if (!dwarf_formref_die(dwarf_attr(call, origin, &attribute), &callee) ||
        dwarf_tag(&callee) != DW_TAG_subprogram ||
        dwarf_formaddr(dwarf_attr(call, after, &attribute), &local.start) != 0)
        return;
    local.end = local.start;
    if ((local.type = type_read_target(search->reader, type_read_of(search->reader, &callee))))
        vector_push(&search->found, local);
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is limited
static void add_scope(struct local_search *search, Dwarf_Die *scope, unsigned depth) {
    entry_each (child, scope) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)
            add_variable(search, &child, scope);
        else if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site)
            add_result(search, &child);
        else if (depth < DEEPEST_ENTRY &&
                 (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine ||
                  tag == DW_TAG_GNU_formal_parameter_pack))
            add_scope(search, &child, depth + 1);
    }
}

local_list locals_read(struct type_reader *reader, Dwarf_Die *function) {
    struct local_search search = {.reader = reader};
    Dwarf_Attribute attribute;
    Dwarf_Op *operations;
    size_t count;
    if (dwarf_attr(function, DW_AT_frame_base, &attribute) &&
        dwarf_getlocation(&attribute, &operations, &count) == 0 && count == 1)
        search.frame_base = *operations;
    add_scope(&search, function, 0);
    return search.found;
}
