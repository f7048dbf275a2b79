#include "symbols/lambdas.h"

#include "base/memory.h"
#include "symbols/entry.h"

#include <dwarf.h>
#include <string.h>

static bool is_closure(const char *name) {
    return strncmp(name, "{closure#", 9) == 0 || strncmp(name, "{{closure}}", 11) == 0;
}

static bool lambda_is_likely(Dwarf_Die *function) {
    const char *name = dwarf_diename(function);
    return name && (strncmp(name, "operator()", 10) == 0 || is_closure(name));
}

static bool follow(Dwarf_Die *entry, unsigned name) {
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(entry, name, &attribute), entry);
}

static bool follow_type(Dwarf_Die *entry) {
    return follow(entry, DW_AT_type) && dwarf_peel_type(entry, entry) == 0;
}

// Moves from an operator() to the class of its `this`, and says whether that has no name.
static bool find_closure_type(Dwarf_Die *entry) {
    if (!follow(entry, DW_AT_object_pointer) || !follow_type(entry) || !follow_type(entry))
        return false;
    const char *name = dwarf_diename(entry);
    return name ? strncmp(name, "<lambda", 7) == 0 : !dwarf_hasattr(entry, DW_AT_linkage_name);
}

char *lambda_name(Dwarf_Die *function) {
    if (!lambda_is_likely(function))
        return NULL;
    bool in_rust = is_closure(dwarf_diename(function));
    Dwarf_Die written = *function;
    int line;
    const char *file;
    if ((!in_rust && !find_closure_type(&written)) || dwarf_decl_line(&written, &line) != 0 ||
        !(file = entry_file(&written)))
        return NULL;
    return string_format("%s at %s:%d", in_rust ? "closure" : "lambda", basename(file), line);
}

bool name_is_of_lambda(const char *name) {
    return strncmp(name, "lambda at ", 10) == 0 || strncmp(name, "closure at ", 11) == 0;
}
