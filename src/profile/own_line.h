// Which sources are the user's, and the user's line behind code that was inlined from a library.
// Sites have their lines once the namer has finished.
#pragma once

#include "profile/profile.h"

// Whether a path is that of a system's or a toolchain's source, or of a downloaded crate.
bool path_is_library_source(const char *path);
// Whether a module is one of the system's shared libraries.
bool path_is_system_library(const char *path);

// From now on, the user's sources are those in these files and folders, and no others. Fails if one
// of them holds no source of the profile.
bool profile_choose_own(struct profile *profile, const char *const *paths, size_t count,
                        struct error *error);

struct own_line {
    uint32_t file, line; // the file is 0 if there is no such line
    uint32_t function;   // the name of the function that it is written in
    uint32_t library;    // the name of the library's function that it calls, or 0
    uint32_t call;       // the rest of the chain
};

// The innermost line of the user's, through inlining, at an instruction or a call.
struct own_line profile_own_line(const struct profile *profile, const struct profile_site *site);
// The next one outwards, at the same site.
struct own_line profile_outer_own_line(const struct profile *profile,
                                       const struct profile_site *site, struct own_line inner);
// As in "sum.c:12". The caller frees it.
char *own_line_text(const struct profile *profile, struct own_line line);
// A copy of a site that has its own line, if there is one, in place of the innermost.
struct profile_site profile_own_site(const struct profile *profile,
                                     const struct profile_site *site);
// Whether it is known to be a library's code, with no line of the user's around it.
bool profile_site_is_in_library(const struct profile *profile, const struct profile_site *site);
