#include "symbols/types/declaration.h"

#include "symbols/types/entries.h"

#include <dwarf.h>
#include <inttypes.h>
#include <string.h>

#define REWRITE(text, ...) replace(&(text), string_format(__VA_ARGS__))

static void replace(char **text, char *with) {
    free(*text);
    *text = with;
}

static const char *qualifier_of(int tag) {
    return tag == DW_TAG_const_type      ? "const "
           : tag == DW_TAG_volatile_type ? "volatile "
           : tag == DW_TAG_atomic_type   ? "_Atomic "
           : tag == DW_TAG_restrict_type ? "__restrict "
                                         : NULL;
}

static const char *keyword_of(Dwarf_Die *type) {
    Dwarf_Die unit;
    int tag = dwarf_tag(type);
    int language = dwarf_diecu(type, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;
    if (dwarf_diename(type) && language != DW_LANG_C89 && language != DW_LANG_C &&
        language != DW_LANG_C99 && language != DW_LANG_C11)
        return "";
    return tag == DW_TAG_union_type         ? "union "
           : tag == DW_TAG_enumeration_type ? "enum "
           : entry_is_struct(type)          ? "struct "
                                            : "";
}

static void add_dimensions(char **text, Dwarf_Die *array) {
    entry_each (range, array) {
        uint64_t length = entry_length(&range);
        if (length)
            REWRITE(*text, "%s[%" PRIu64 "]", *text, length);
        else
            REWRITE(*text, "%s[]", *text);
    }
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is limited
static char *declare(Dwarf_Die type, const char *name, unsigned depth) {
    char *text = string_copy(name), *qualifiers = string_copy("");
    const char *keyword = "", *base = "void";
    for (; depth < DEEPEST_ENTRY && entry_type(&type, &type); depth++) {
        int tag = dwarf_tag(&type);
        if ((tag == DW_TAG_array_type || tag == DW_TAG_subroutine_type) && strspn(text, "*&"))
            REWRITE(text, "(%s)", text);
        if (qualifier_of(tag)) {
            if (!strstr(qualifiers, qualifier_of(tag)))
                REWRITE(qualifiers, "%s%s", qualifiers, qualifier_of(tag));
        } else if (tag == DW_TAG_array_type) {
            add_dimensions(&text, &type);
        } else if (tag == DW_TAG_subroutine_type) {
            const char *before = "(";
            entry_each (parameter, &type) {
                char *one = dwarf_tag(&parameter) == DW_TAG_formal_parameter
                                ? declare(parameter, "", depth + DEEPEST_ENTRY / 4)
                                : string_copy("...");
                REWRITE(text, "%s%s%s", text, before, one);
                free(one);
                before = ", ";
            }
            REWRITE(text, "%s%s)", text, *before == '(' ? "(void" : "");
        } else if (!dwarf_diename(&type) &&
                   (tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type)) {
            REWRITE(text, "%c%s%s", tag == DW_TAG_pointer_type ? '*' : '&', qualifiers, text);
            *qualifiers = '\0';
        } else {
            keyword = keyword_of(&type);
            base = dwarf_diename(&type) ? dwarf_diename(&type) : "{...}";
            break;
        }
    }
    REWRITE(text, "%s%s%s%s%s", qualifiers, keyword, base, *text ? " " : "", text);
    free(qualifiers);
    return text;
}

char *declaration_of(Dwarf_Die *member, const char *name) {
    char *text = declare(*member, name, 0);
    if (dwarf_hasattr(member, DW_AT_bit_size))
        REWRITE(text, "%s : %" PRIu64, text, entry_number(member, DW_AT_bit_size, 0));
    return text;
}
