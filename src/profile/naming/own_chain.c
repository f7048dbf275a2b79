#include "profile/naming/own_chain.h"

#include "profile/own_line.h"
#include "symbols/symbols.h"

#include <inttypes.h>
#include <string.h>

// For code without lines, of which only the name can tell.
static bool is_library_function(const char *name) {
    static const char *const scopes[] = {
        "std::",   "__gnu_cxx::",  "alloc::",      "core::", "hashbrown::", "<std::",  "<alloc::",
        "<core::", "<hashbrown::", "operator new", "__rust", "__rdl_",      "__libc_", NULL};
    char *plain = symbol_shorten(name, 0);
    bool found = strcmp(plain, "_start") == 0;
    for (const char *const *scope = scopes; *scope; scope++)
        found |= strncmp(plain, *scope, strlen(*scope)) == 0;
    free(plain);
    return found;
}

static const char string[] = "string", rust_vector[] = "Vec";

// By parts of the names of libstdc++'s and libc++'s functions, and of the paths of Rust's sources.
static const char *purpose_of(const char *function, const char *path) {
    static const struct {
        const char *part, *purpose;
    } signs[] = {
        {"_M_allocate_buckets", "buckets"}, {"_rehash", "buckets"},
        {"_M_allocate_node", "nodes"},      {"_M_get_node", "nodes"},
        {"__construct_node", "nodes"},      {"basic_string::", string},
        {"_Vector_base::", "vector"},       {"::vector::", "vector"},
        {"/hashbrown", "buckets"},          {"/collections/btree/", "nodes"},
        {"/alloc/src/string.rs", string},   {"/alloc/src/fmt.rs", string},
        {"/alloc/src/str.rs", string},      {"/alloc/src/raw_vec", rust_vector},
        {"/alloc/src/boxed.rs", "Box"},
    };
    char *plain = symbol_shorten(function, 0);
    const char *purpose = NULL;
    for (size_t i = 0; !purpose && i < COUNT_OF(signs); i++)
        if (strstr(*signs[i].part == '/' ? path : plain, signs[i].part))
            purpose = signs[i].purpose;
    free(plain);
    return purpose;
}

static void add_step(struct own_chain *chain, struct own_step step) {
    vector_each (inner, &chain->steps)
        if (inner->function == step.function && inner->file == step.file) {
            chain->steps.count = (size_t)(inner - chain->steps.items) + 1;
            chain->recursive = true;
            return;
        }
    vector_push(&chain->steps, step);
}

// From a site's functions within `own`. The innermost decides, but a Rust String is made of a Vec.
static void find_purpose(struct own_chain *chain, const struct profile *profile,
                         const struct profile_site *site, struct own_line own) {
    struct profile_inlined_call at = {site->inlined, site->file, site->line, site->call};
    for (; !own.file || at.call != own.call; at = profile->inlined_calls.items[at.call]) {
        uint32_t name = at.inlined ?: profile_function_of(profile, site)->name;
        const char *purpose =
            purpose_of(profile_name(profile, name), profile_file_path(profile, at.file));
        if (!chain->purpose || (chain->purpose == rust_vector && purpose == string))
            chain->purpose = purpose;
        if (!at.call)
            break;
    }
}

static bool is_own_without_lines(const struct profile *profile, const struct profile_site *site) {
    return !profile_site_is_in_library(profile, site) &&
           !is_library_function(profile_name(profile, profile_function_of(profile, site)->name));
}

struct own_chain own_chain_of(const struct profile *profile, const uint32_t *calls, size_t count) {
    struct own_chain chain = {0};
    bool has_lines = false;
    for (size_t i = 0; i < count; i++)
        has_lines |= profile_own_line(profile, &profile->sites.items[calls[i]]).file != 0;
    for (size_t i = 0; i < count; i++) {
        const struct profile_site *site = &profile->sites.items[calls[i]];
        struct own_line own = profile_own_line(profile, site);
        if (!has_lines && is_own_without_lines(profile, site))
            add_step(&chain, (struct own_step){
                                 calls[i], .function = profile_function_of(profile, site)->name});
        if (!chain.steps.count)
            find_purpose(&chain, profile, site, own);
        for (; own.file; own = profile_outer_own_line(profile, site, own))
            add_step(&chain, (struct own_step){calls[i], own.file, own.line, own.function});
    }
    return chain;
}

char *own_step_text(const struct profile *profile, const struct own_step *step) {
    if (step->file)
        return own_line_text(profile, (struct own_line){step->file, .line = step->line});
    const struct profile_site *site = &profile->sites.items[step->site];
    const struct profile_function *function = profile_function_of(profile, site);
    const char *name = profile_name(profile, function->name);
    if (strstr(name, "+0x"))
        return string_format("%s+0x%" PRIx64,
                             basename(profile_module_path(profile, function->module)),
                             site->address);
    char *plain = symbol_shorten(name, 0);
    char *text = string_format("%s+0x%" PRIx64, plain, site->address - function->address);
    free(plain);
    return text;
}
