#include "symbols/entry.h"

#include <dwarf.h>

bool entry_is_struct(Dwarf_Die *entry) {
    int tag = dwarf_tag(entry);
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

bool entry_type(Dwarf_Die *entry, Dwarf_Die *type) {
    Dwarf_Attribute attribute;
    if (!dwarf_formref_die(dwarf_attr_integrate(entry, DW_AT_type, &attribute), type))
        return false;
    return !dwarf_attr(type, DW_AT_signature, &attribute) || dwarf_formref_die(&attribute, type);
}

uint64_t entry_number(Dwarf_Die *entry, unsigned attribute, uint64_t otherwise) {
    Dwarf_Attribute found;
    Dwarf_Word value;
    return dwarf_formudata(dwarf_attr(entry, attribute, &found), &value) == 0 ? value : otherwise;
}

bool entry_address(Dwarf_Die *variable, uint64_t *address) {
    Dwarf_Attribute location, indexed;
    Dwarf_Op *operations;
    size_t count;
    if (!dwarf_attr(variable, DW_AT_location, &location) ||
        dwarf_getlocation(&location, &operations, &count) != 0 || count != 1)
        return false;
    *address = operations->number;
    if (operations->atom == DW_OP_addrx || operations->atom == DW_OP_GNU_addr_index)
        return dwarf_getlocation_attr(&location, operations, &indexed) == 0 &&
               dwarf_formaddr(&indexed, address) == 0;
    return operations->atom == DW_OP_addr;
}

uint64_t entry_length(Dwarf_Die *range) {
    Dwarf_Sword first = 0;
    Dwarf_Die unit;
    if (dwarf_diecu(range, &unit, NULL, NULL))
        dwarf_default_lower_bound(dwarf_srclang(&unit), &first);
    uint64_t low = entry_number(range, DW_AT_lower_bound, (uint64_t)first);
    return entry_number(range, DW_AT_count,
                        entry_number(range, DW_AT_upper_bound, low - 1) - low + 1);
}

// dwarf_decl_file rejects file 0, which in DWARF 5 is the unit's own.
const char *entry_file(Dwarf_Die *entry) {
    Dwarf_Attribute attribute;
    Dwarf_Word index;
    Dwarf_Die unit;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr_integrate(entry, DW_AT_decl_file, &attribute), &index) != 0 ||
        !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
        dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return NULL;
    return dwarf_filesrc(files, index, NULL, NULL);
}
