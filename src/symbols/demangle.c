// C++ names, as the compiler spells them and as people do.
#include "symbols/symbols.h"

#include "base/library.h"
#include "base/memory.h"

#include <string.h>

char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status);

static char *demangle(const char *name) {
    static struct library runtime = {.name = "libstdc++.so.6"};
    return LIBRARY_FUNCTION(&runtime, __cxa_demangle)(name, NULL, NULL, NULL);
}

char *symbol_demangle(const char *name) {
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
        if (*at == close && depth > 0 && --depth == 0)
            end = group;
    }
    *end = '\0';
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
    if (strlen(shorter) > room)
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
    if (ends_as(name, wanted))
        return true;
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
    if (strncmp(name, "_Z", 2) != 0)
        return false;
    char *mangled = string_format("%.*s", (int)stem, name);
    char *demangled = symbol_demangle(mangled);
    if (strstr(demangled, "[abi:") && !strstr(wanted, "[abi:"))
        drop_groups(demangled, '[', ']');
    bool matches = demangled_matches(demangled, wanted);
    free(demangled);
    free(mangled);
    return matches;
}
