// Turns places in files into a profile's modules, functions, source files and sites.
#pragma once

#include "profile/profile.h"

struct namer;

// The profile may have sites already. They are found again, not repeated.
struct namer *namer_new(struct profile *profile, const struct naming *naming);
// Looks up the source lines of the new sites and functions, which have none until then, and frees
// the namer.
void namer_finish(struct namer *namer);

// The `module` that namer_site and namer_site_around take. It also tells apart the generated code
// of different processes. `path` may be NULL, and must last as long as the namer.
uint32_t namer_code(struct namer *namer, const char *path);

// Each gives an index into the profile's table, adding a row if need be. `path` may be NULL.
uint32_t namer_module(struct namer *namer, const char *path);
uint32_t namer_site(struct namer *namer, uint32_t module, uint64_t offset);
// For an offset anywhere inside a call instruction, if that has been counted.
uint32_t namer_site_around(struct namer *namer, uint32_t module, uint64_t offset);
// The frame for `site` below the frame `parent`.
uint32_t namer_frame(struct namer *namer, uint32_t parent, uint32_t site);
// A copy of a site, with the line that the programmer wrote where a system header's code was
// inlined into it.
struct profile_site namer_author_site(struct namer *namer, uint32_t index);
