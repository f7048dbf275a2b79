// C++ and Rust names, as the compiler spells them and as people do.
#include "symbols/symbols.h"

#include "base/library.h"
#include "base/memory.h"
#include "symbols/rust_names.h"

#include <ctype.h>
#include <string.h>

char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status);

static char *demangle(const char *name) {
    static struct library runtime = {.name = "libstdc++.so.6"};
    return LIBRARY_FUNCTION(&runtime, __cxa_demangle)(name, NULL, NULL, NULL);
}

bool symbol_is_mangled(const char *name) {
    return name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
}

char *symbol_demangle(const char *name) {
    char *rust = rust_demangle(name);
    if (rust)
        return rust;
    char *unversioned = string_copy(name);
    char *version = strstr(unversioned, "@GLIBC");
    if (version)
        version[version > unversioned && version[-1] == '@' ? -1 : 0] = '\0';
    char *demangled = strncmp(unversioned, "_Z", 2) == 0 ? demangle(unversioned) : NULL;
    if (!demangled)
        return unversioned;
    free(unversioned);
    return demangled;
}

// Removes the last bracketed group, and whatever follows it.
static void cut_last_group(char *name, char open, char close) {
    char *at = strrchr(name, close);
    for (int depth = 0; at && at > name; at--) {
        depth += (*at == close) - (*at == open);
        if (depth == 0) {
            *at = '\0';
            return;
        }
    }
}

// Removes every bracketed group. An operator's own brackets, which do not pair up, stay.
static void drop_groups(char *name, char open, char close) {
    char *end = name, *group = NULL;
    int depth = 0;
    for (const char *at = name; *at; at++) {
        if (*at == open && depth++ == 0)
            group = end;
        *end++ = *at;
        if (*at == close && depth > 0 && !(at[-1] == '-' && at[1] == ' ') && --depth == 0)
            end = group - (group - name >= 2 && group[-1] == ':' && open == '<' ? 2 : 0);
    }
    *end = '\0';
}

// Rust's "<Vec<T> as Index<I>>::index" becomes "Vec<T>::index". A type with no name of its own,
// such as a slice, gives way to the trait.
static void drop_qualification(char *name) {
    if (*name != '<')
        return;
    char *close = name, *trait = NULL;
    for (int depth = 0; *close; close++) {
        depth += (*close == '<') - (*close == '>' && close[-1] != '-');
        if (depth == 0)
            break;
        if (depth == 1 && !trait && strncmp(close, " as ", 4) == 0)
            trait = close;
    }
    if (!*close)
        return;
    char *start = name + 1, *end = trait ?: close;
    if (trait && (!isalpha((unsigned char)*start) || trait == start + 1)) {
        start = trait + 4;
        end = close;
    }
    memmove(name, start, (size_t)(end - start));
    memmove(name + (end - start), close + 1, strlen(close + 1) + 1);
}

// A function template's name starts with its return type.
static void drop_return_type(char *name) {
    const char *operator_name = strstr(name, "operator");
    char *start = name;
    int depth = 0;
    for (char *at = name; *at && at != operator_name; at++) {
        depth += !!strchr("({[", *at) - !!strchr(")}]", *at);
        if (*at == ' ' && depth == 0)
            start = at + 1;
    }
    memmove(name, start, strlen(start) + 1);
}

char *symbol_shorten(const char *name, size_t room) {
    char *shorter = string_copy(name);
    if (strlen(shorter) > room && (*name == '<' || strstr(name, "::<"))) { // Rust has no parameters
        drop_qualification(shorter);
        drop_groups(shorter, '<', '>');
        return shorter;
    }
    if (strlen(shorter) > room && !strstr(name, " [lambda at "))
        cut_last_group(shorter, '(', ')');
    size_t length = strlen(shorter);
    if (length > room && (strstr(shorter, "::") || strchr(name, '(')))
        drop_groups(shorter, '<', '>');
    if (strlen(shorter) < length && shorter[0] && name[length - 1] == '>')
        drop_return_type(shorter);
    return shorter;
}

// Whether `name` is `wanted`, perhaps after a return type or scopes. Spaces do not count.
static bool ends_as(const char *name, const char *wanted) {
    const char *at = name + strlen(name);
    for (const char *want = wanted + strlen(wanted); want > wanted;) {
        if (*--want == ' ')
            continue;
        while (at > name && at[-1] == ' ')
            at--;
        if (at == name || *--at != *want)
            return false;
    }
    return at == name || at[-1] == ':' || at[-1] == ' ';
}

static bool demangled_matches(char *name, const char *wanted) {
    if (strstr(name, "[abi:") && !strstr(wanted, "[abi:"))
        drop_groups(name, '[', ']');
    if (ends_as(name, wanted))
        return true;
    if (*name == '<' || strstr(name, "::<"))
        drop_qualification(name);
    else
        cut_last_group(name, '(', ')');
    if (ends_as(name, wanted))
        return true;
    drop_groups(name, '<', '>');
    return ends_as(name, wanted);
}

bool symbol_matches(const char *name, const char *wanted) {
    if (strcmp(name, wanted) == 0)
        return true;
    size_t stem = strcspn(name, ".@");
    if (!*wanted || strstr(name + stem, ".cold"))
        return false;
    if (stem == strlen(wanted) && strncmp(name, wanted, stem) == 0)
        return true;
    if (!symbol_is_mangled(name))
        return false;
    char *mangled = string_format("%.*s", (int)stem, name);
    char *demangled = rust_demangle(name) ?: symbol_demangle(mangled);
    bool matches = demangled_matches(demangled, wanted);
    free(demangled);
    free(mangled);
    return matches;
}

bool symbol_name_matches(const char *name, const char *wanted) {
    if (strcmp(name, wanted) == 0)
        return true;
    if (strchr(name, '/') || strstr(name, " at ")) // a path or a lambda
        return false;
    char *copy = string_format("%.*s", (int)strcspn(name, strpbrk(name, "(:") ? "" : ".@"), name);
    bool matches = demangled_matches(copy, wanted);
    free(copy);
    return matches;
}
