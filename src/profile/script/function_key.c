#include "base/hash.h"
#include "profile/script/sites.h"
#include "symbols/symbols.h"

// It leaves out what is in round and square brackets, qualifiers, the return type and spaces.
uint64_t script_function_key(const char *name) {
    char *demangled = symbol_demangle(name), *out = demangled;
    bool is_cpp = strpbrk(demangled, "(<") != NULL, in_operator = false;
    int brackets = 0, angles = 0;
    for (const char *at = demangled; *at; at++) {
        if (*at == '(' || *at == '[') {
            brackets++;
        } else if (brackets) {
            brackets -= *at == ')' || *at == ']';
            if (!brackets && *at == ')' && at[1] == ' ' && !angles && at[2] && strchr("cv&", at[2]))
                at += strcspn(at + 1, ":");
        } else if (*at != ' ') {
            in_operator |= !angles && strncmp(at, "operator", 8) == 0;
            angles += in_operator ? 0 : (*at == '<') - (*at == '>');
            *out++ = *at;
        } else if (is_cpp && !angles && !in_operator && at[1] != '[') {
            out = demangled;
        }
    }
    uint64_t key = hash_bytes(demangled, (size_t)(out - demangled));
    free(demangled);
    return key;
}
