#include "symbols/types/entries.h"

#include "base/hash.h"
#include "symbols/search.h"

#include <dwarf.h>

static const char *known_name(const struct entries *entries, const Dwarf_Die *entry) {
    size_t number = map_get(&entries->by_entry, (uintptr_t)entry->addr);
    return number ? entries->named.items[number - 1].name : NULL;
}

static const char *add_name(struct entries *entries, Dwarf_Die *entry, char *name, bool findable) {
    vector_push(&entries->named, (struct named_entry){name, *entry});
    map_set(&entries->by_entry, (uintptr_t)entry->addr, entries->named.count);
    if (findable && !map_get(&entries->by_name, hash_text(name)))
        map_set(&entries->by_name, hash_text(name), entries->named.count);
    return name;
}

static char *scoped(const char *scope, const char *name) {
    return string_format("%s%s%s", scope, *scope ? "::" : "", name);
}

static const char *add_struct(struct entries *entries, Dwarf_Die *entry, const char *scope) {
    Dwarf_Attribute attribute;
    Dwarf_Die declared;
    const char *name = dwarf_diename(entry), *earlier = NULL;
    if (dwarf_formref_die(dwarf_attr(entry, DW_AT_specification, &attribute), &declared))
        earlier = known_name(entries, &declared);
    if (!name)
        return scope;
    return add_name(entries, entry, earlier ? string_copy(earlier) : scoped(scope, name),
                    !dwarf_hasattr(entry, DW_AT_declaration));
}

// A class's own typedefs are too many to keep, and nobody knows a type by them.
static void add_typedef(struct entries *entries, Dwarf_Die *entry, const char *scope) {
    Dwarf_Die type;
    const char *name = dwarf_diename(entry);
    if (!name || !entry_type(entry, &type) || !entry_is_struct(&type))
        return;
    if (dwarf_diename(&type) || known_name(entries, &type))
        add_name(entries, entry, scoped(scope, name), !dwarf_hasattr(&type, DW_AT_declaration));
    else
        add_name(entries, &type, scoped(scope, name), true);
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is limited
static void read_scope(struct entries *entries, struct spans *functions, Dwarf_Die *parent,
                       const char *scope, unsigned depth) {
    if (depth == DEEPEST_ENTRY)
        return;
    entry_each (child, parent) {
        int tag = dwarf_tag(&child);
        uint64_t address;
        if (entry_is_struct(&child)) {
            read_scope(entries, functions, &child, add_struct(entries, &child, scope), depth + 1);
        } else if (tag == DW_TAG_typedef && !entry_is_struct(parent)) {
            add_typedef(entries, &child, scope);
        } else if (tag == DW_TAG_variable && entry_address(&child, &address) && address) {
            vector_push(&entries->variables, (struct variable_entry){address, child});
        } else if (tag == DW_TAG_namespace || tag == DW_TAG_module) {
            const char *name = dwarf_diename(&child);
            char *inner = name ? scoped(scope, name) : string_copy(scope);
            read_scope(entries, functions, &child, inner, depth + 1);
            free(inner);
        } else if (tag == DW_TAG_lexical_block ||
                   (tag == DW_TAG_subprogram && !dwarf_hasattr(&child, DW_AT_declaration))) {
            if (tag == DW_TAG_subprogram)
                spans_add(functions, &child);
            read_scope(entries, functions, &child, "", depth + 1);
        }
    }
}

static const struct spans *read_unit(struct entries *entries, Dwarf_CU *unit) {
    struct spans *functions = map_get_pointer(&entries->functions, (uintptr_t)unit);
    if (functions)
        return functions;
    functions = memory_new(1, sizeof *functions);
    map_set_pointer(&entries->functions, (uintptr_t)unit, functions);
    Dwarf_Die root;
    if (dwarf_cu_info(unit, NULL, NULL, &root, NULL, NULL, NULL, NULL) == 0)
        read_scope(entries, functions, &root, "", 0);
    spans_finish(functions);
    return functions;
}

// With split DWARF, the entries are in another file than the unit's addresses.
static Dwarf_CU *content_of(Dwarf_CU *unit) {
    uint8_t kind;
    Dwarf_Die split;
    bool known = dwarf_cu_info(unit, NULL, &kind, NULL, &split, NULL, NULL, NULL) == 0;
    return known && kind == DW_UT_skeleton && split.addr ? split.cu : unit;
}

void entries_open(struct entries *entries, Dwarf *dwarf) {
    *entries = (struct entries){.dwarf = dwarf};
    Dwarf_Die root;
    for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &root, NULL) == 0;)
        spans_add(&entries->units, &root);
    spans_finish(&entries->units);
}

void entries_close(struct entries *entries) {
    map_each (unit, &entries->functions) {
        struct spans *functions = (struct spans *)(uintptr_t)unit->value;
        vector_free(&functions->all);
        free(functions);
    }
    vector_each (named, &entries->named)
        free(named->name);
    vector_free(&entries->named);
    vector_free(&entries->variables);
    vector_free(&entries->units.all);
    map_free(&entries->functions);
    map_free(&entries->by_entry);
    map_free(&entries->by_name);
}

void entries_read_all(struct entries *entries) {
    for (Dwarf_CU *unit = NULL; !entries->all_read && dwarf_get_units(entries->dwarf, unit, &unit,
                                                                      NULL, NULL, NULL, NULL) == 0;)
        read_unit(entries, content_of(unit));
    entries->all_read = true;
}

const char *entries_name(struct entries *entries, Dwarf_Die *type) {
    read_unit(entries, type->cu);
    const char *name = known_name(entries, type);
    return name ? name : dwarf_diename(type);
}

bool entries_find_type(struct entries *entries, const char *name, Dwarf_Die *found) {
    if (!map_get(&entries->by_name, hash_text(name)))
        entries_read_all(entries);
    size_t number = map_get(&entries->by_name, hash_text(name));
    if (number)
        *found = entries->named.items[number - 1].entry;
    return number;
}

bool entries_find_function(struct entries *entries, uint64_t address, Dwarf_Die *found) {
    const struct span *unit = spans_find(&entries->units, address);
    const struct span *function =
        unit ? spans_find(read_unit(entries, content_of(unit->entry.cu)), address) : NULL;
    if (function)
        *found = function->entry;
    return function;
}

static int by_address(const void *left, const void *right) {
    const struct variable_entry *a = left, *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

const struct variable_entry *entries_find_variable(struct entries *entries, uint64_t address) {
    entries_read_all(entries);
    if (entries->sorted_variables != entries->variables.count)
        vector_sort(&entries->variables, by_address);
    size_t all = entries->sorted_variables = entries->variables.count;
    const struct variable_entry *first = entries->variables.items;
    size_t count = all ? count_up_to(&first->address, all, sizeof *first, address) : 0;
    return count ? &first[count - 1] : NULL;
}
