#include "cli/profile/function_names.h"

#include "base/text.h"
#include "symbols/symbols.h"

#include <string.h>

// The functions that have one name.
struct namesakes {
    const struct profile_function *first;
    bool modules_differ, files_differ;
};

struct function_names function_names_of(const struct profile *profile) {
    struct namesakes *by_name = memory_new(profile->names.count, sizeof *by_name);
    vector_each (function, &profile->functions) {
        struct namesakes *same = &by_name[function->name];
        if (!same->first)
            same->first = function;
        same->modules_differ |= function->module != same->first->module;
        same->files_differ |= function->file != same->first->file;
    }
    return (struct function_names){profile, by_name};
}

void function_names_free(struct function_names *names) {
    free(names->by_name);
}

// The path that sets a function apart from its namesakes, or "".
static const char *home_of(const struct function_names *names,
                           const struct profile_function *function) {
    const struct namesakes *same = &names->by_name[function->name];
    if (same->modules_differ)
        return profile_module_path(names->profile, function->module);
    return same->files_differ ? profile_file_path(names->profile, function->file) : "";
}

char *function_names_get(const struct function_names *names, uint32_t function, size_t room) {
    const struct profile_function *named = &names->profile->functions.items[function];
    char *home = text_fit(basename(home_of(names, named)), room / 2);
    if (*home)
        room -= text_width(home) + strlen(" ()");
    char *shorter = symbol_shorten(profile_function_label(names->profile, named), room);
    char *name = text_fit(shorter, room);
    char *whole = *home ? string_format("%s (%s)", name, home) : string_copy(name);
    free(home);
    free(shorter);
    free(name);
    return whole;
}
