// Gives each place of a `perf script` text a site in a profile.
#pragma once

#include "counters/import/perf_script.h"
#include "profile/profile.h"

// How much of a place was found in the simulation.
enum script_fit {
    FIT_NONE, // so it may be any of the simulated code
    FIT_FUNCTION,
    FIT_LINE,
    FIT_INSTRUCTION,
    FIT_OTHER_MODULE,
    FIT_KERNEL,
    FIT_COUNT,
};

struct script_site {
    uint32_t site;
    enum script_fit fit;
    bool same_build; // its module has the addresses that the profile knows
};

// What the user should know about how the text was understood.
struct script_notes {
    VECTOR(char *) all;
};

// The caller frees the array, which has an item for each place. Without a simulation, code is named
// as in the text, and a file on this machine adds its lines and variables if its symbols agree.
struct script_site *script_sites_find(struct profile *profile, const struct perf_script *script,
                                      struct script_notes *notes);

#define script_note(notes, ...) vector_push(&(notes)->all, string_format(__VA_ARGS__))
void script_notes_free(struct script_notes *notes);

// For the files of this folder.

enum {
    SMALLEST_PAGE = 4096 // a module is loaded at a multiple of it
};

// Each fills in the sites that it finds, and leaves FIT_NONE in the others. For FIT_FUNCTION and
// FIT_LINE, `site` is only one in that function or line.
void script_match_simulation(const struct profile *profile, const struct perf_script *script,
                             struct script_site *sites, struct script_notes *notes);

// What the file on this machine says of a place.
struct local_place {
    bool is_known;
    uint64_t address;
    uint32_t build_id, inlined, path, line; // all but the last are names of the profile
};

struct local_place *script_match_files(struct profile *profile, const struct perf_script *script,
                                       struct script_notes *notes);

static inline bool script_place_starts_at(const struct script_place *place, uint64_t start) {
    return (place->address - place->offset - start) % SMALLEST_PAGE == 0;
}

// perf prints C++ names with or without their parameters, or mangled. All give one key.
uint64_t script_function_key(const char *name);
