// A module is found by its file's name, and a function by its own. An offset or an address leads to
// an instruction only if the module's samples, taken together, show that the code is the same.
#include "base/hash.h"
#include "base/number.h"
#include "profile/script/sites.h"
#include "symbols/perf_map.h"

#include <ctype.h>

enum {
    NONE = UINT32_MAX,
    LONGEST_CALL = 15,
    MOST_SHIFTS = 16,
    FEWEST_MOVED_PLACES = 2, // that must fall on instructions before chance is ruled out
    FEWEST_UNNAMED_PLACES = 5,
};

struct match {
    uint32_t module, function; // or NONE
    uint64_t samples;          // on the place itself, of all events
};

// The index of an item with the same key, plus one, is in `next`.
struct matcher {
    const struct profile *profile;
    const struct perf_script *script;
    struct script_site *sites;
    struct script_notes *notes;
    struct match *matches;          // by place
    struct map functions;           // by key
    uint32_t *next, *first_site;    // by function; the site is plus one too
    struct map instructions, lines; // to a site plus one
    struct map page_offsets;        // pairs of a function and a site's offset in its page
};

struct place_list {
    VECTOR(uint32_t) all;
};

// How many sampled places, and samples, fall on simulated instructions.
struct score {
    uint64_t places, samples, all_places, all_samples;
};

static uint64_t pair_key(uint64_t owner, uint64_t value) {
    return number_random(&owner) ^ value;
}

static uint64_t line_key(uint32_t function, const char *path, uint32_t line) {
    return pair_key((uint64_t)function << 32 | line, hash_text(basename(path)));
}

static void index_simulation(struct matcher *matcher) {
    const struct profile *profile = matcher->profile;
    matcher->next = memory_new(profile->functions.count, sizeof *matcher->next);
    matcher->first_site = memory_new(profile->functions.count, sizeof *matcher->first_site);
    for (uint32_t i = 0; i < profile->sites.count; i++) {
        const struct profile_site *site = &profile->sites.items[i];
        if (!site->address) // an earlier import made it
            continue;
        matcher->first_site[site->function] = i + 1;
        map_set(&matcher->instructions,
                pair_key(profile_function_of(profile, site)->module, site->address), i + 1);
        map_set(&matcher->page_offsets, pair_key(site->function, site->address % SMALLEST_PAGE), 1);
        if (site->file)
            map_set(&matcher->lines,
                    line_key(site->function, profile_file_path(profile, site->file), site->line),
                    i + 1);
    }
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        if (!matcher->first_site[i])
            continue;
        uint64_t key = script_function_key(profile_name(profile, profile->functions.items[i].name));
        matcher->next[i] = (uint32_t)map_get(&matcher->functions, key);
        map_set(&matcher->functions, key, i + 1);
    }
}

// "libc" for libc.so.6 and libc-2.31.so, and "ld" for the loader; 0 for what is no library.
static size_t library_stem(const char *name) {
    const char *end = strstr(name, ".so");
    if (path_is_loader(name))
        return 2;
    for (const char *at = name; end && at < end; at++)
        if (*at == '-' && isdigit((unsigned char)at[1]))
            return (size_t)(at - name);
    return end ? (size_t)(end - name) : 0;
}

static int likeness(const char *measured, const char *simulated) {
    if (strcmp(measured, simulated) == 0)
        return 3;
    const char *a = basename(measured), *b = basename(simulated);
    if (strcmp(a, b) == 0)
        return 2;
    if (strcmp(b, GENERATED_MODULE) == 0)
        return strncmp(a, "perf-", 5) == 0 && strstr(a, ".map");
    size_t stem = library_stem(a);
    return stem && stem == library_stem(b) && strncmp(a, b, stem) == 0;
}

static uint32_t find_module(const struct profile *profile, const char *path) {
    uint32_t found = NONE;
    int best = 0;
    for (uint32_t i = 0; i < profile->modules.count; i++) {
        int like = likeness(path, profile_module_path(profile, i));
        found = like > best ? i : like == best ? NONE : found;
        best = like > best ? like : best;
    }
    return found;
}

// Overloads and static functions share a name, but seldom their place in a page.
static int rank_function(const struct matcher *matcher, const struct script_place *place,
                         uint32_t index) {
    const struct profile_function *function = &matcher->profile->functions.items[index];
    const char *name = profile_name(matcher->profile, function->name);
    bool is_in_place =
        place->offset == SCRIPT_NO_OFFSET
            ? map_get(&matcher->page_offsets, pair_key(index, place->address % SMALLEST_PAGE))
            : script_place_starts_at(place, function->address);
    return 1 + is_in_place + 2 * (strcmp(name, script_name(matcher->script, place->symbol)) == 0);
}

static uint32_t find_function(const struct matcher *matcher, const struct script_place *place,
                              uint32_t module) {
    uint32_t found = NONE;
    int best = 0;
    uint64_t key = script_function_key(script_name(matcher->script, place->symbol));
    for (uint32_t link = place->symbol ? (uint32_t)map_get(&matcher->functions, key) : 0; link;
         link = matcher->next[link - 1]) {
        if (module != NONE && matcher->profile->functions.items[link - 1].module != module)
            continue;
        int rank = rank_function(matcher, place, link - 1);
        found = rank > best ? link - 1 : rank == best ? NONE : found;
        best = rank > best ? rank : best;
    }
    return found;
}

static bool is_program(const char *path) {
    return *path != '[' && !library_stem(basename(path));
}

// If the simulated program's file has no sample, it may have had another name. That is the file
// with the most samples in functions of the program, if they are most of its samples.
static void find_renamed(struct matcher *matcher, uint32_t *modules, uint32_t program) {
    const struct perf_script *script = matcher->script;
    struct score *scores = memory_new(script->names.count, sizeof *scores);
    uint32_t best = 0;
    for (size_t i = 0; i < script->places.count; i++) {
        const struct script_place *place = &script->places.items[i];
        if (!place->module || modules[place->module] != NONE ||
            !is_program(script_name(script, place->module)))
            continue;
        struct score *score = &scores[place->module];
        score->all_samples += matcher->matches[i].samples;
        if (find_function(matcher, place, program) != NONE)
            score->samples += matcher->matches[i].samples;
        best = score->samples > scores[best].samples ? place->module : best;
    }
    if (2 * scores[best].samples > scores[best].all_samples) {
        modules[best] = program;
        script_note(matcher->notes, "'%s' is taken for the simulated '%s', as it has its functions",
                    script_name(script, best), profile_module_path(matcher->profile, program));
    }
    free(scores);
}

static uint32_t *find_modules(struct matcher *matcher) {
    const struct perf_script *script = matcher->script;
    const struct profile *profile = matcher->profile;
    uint32_t *modules = memory_new(script->names.count, sizeof *modules);
    bool *sought = memory_new(script->names.count, sizeof *sought);
    bool *sampled = memory_new(profile->modules.count, sizeof *sampled);
    vector_each (place, &script->places) {
        if (sought[place->module])
            continue;
        sought[place->module] = true;
        uint32_t module =
            place->module ? find_module(profile, script_name(script, place->module)) : NONE;
        if ((modules[place->module] = module) != NONE)
            sampled[module] = true;
    }
    for (uint32_t i = 0; i < profile->modules.count; i++)
        if (!sampled[i] && is_program(profile_module_path(profile, i)))
            find_renamed(matcher, modules, i);
    free(sought);
    free(sampled);
    return modules;
}

// With a debug file, perf gives its path and an offset in it.
static bool is_in_kernel(const struct perf_script *script, const struct script_place *place) {
    const char *path = script_name(script, place->module), *ending = strstr(basename(path), ".ko");
    return place->address >> 56 == 0xff || strncmp(path, "[kernel", 7) == 0 ||
           strncmp(basename(path), "vmlinux", 7) == 0 || (ending && strchr(".", ending[3]));
}

static void match_names(struct matcher *matcher, struct place_list *by_module) {
    const struct perf_script *script = matcher->script;
    uint32_t *modules = find_modules(matcher);
    for (uint32_t i = 0; i < script->places.count; i++) {
        const struct script_place *place = &script->places.items[i];
        struct match *match = &matcher->matches[i];
        match->module = modules[place->module];
        if (is_in_kernel(script, place))
            matcher->sites[i].fit = FIT_KERNEL;
        else if (place->module && match->module == NONE)
            matcher->sites[i].fit = FIT_OTHER_MODULE;
        if (matcher->sites[i].fit != FIT_NONE)
            continue;
        match->function = find_function(matcher, place, match->module);
        if (match->function != NONE) {
            match->module = matcher->profile->functions.items[match->function].module;
            uint32_t line = (uint32_t)map_get(
                &matcher->lines,
                line_key(match->function, script_name(script, place->file), place->line));
            matcher->sites[i] =
                (struct script_site){(line ?: matcher->first_site[match->function]) - 1,
                                     line ? FIT_LINE : FIT_FUNCTION, false};
        }
        if (match->module != NONE)
            vector_push(&by_module[match->module].all, i);
    }
    free(modules);
}

// The site at an address of the module's file, if that is in the function that the text names. A
// caller's address lies just past its call.
static uint32_t site_at(const struct matcher *matcher, uint32_t place, uint64_t address) {
    const struct match *match = &matcher->matches[place];
    uint64_t back = matcher->script->places.items[place].is_caller, site = 0;
    do
        site = map_get(&matcher->instructions, pair_key(match->module, address - back));
    while (!site && back && back++ < LONGEST_CALL);
    if (!site || (match->function != NONE &&
                  match->function != matcher->profile->sites.items[site - 1].function))
        return NONE;
    return (uint32_t)site - 1;
}

static bool has_offset(const struct matcher *matcher, uint32_t place) {
    return matcher->matches[place].function != NONE &&
           matcher->script->places.items[place].offset != SCRIPT_NO_OFFSET;
}

static uint64_t function_start(const struct matcher *matcher, uint32_t place) {
    return matcher->profile->functions.items[matcher->matches[place].function].address;
}

static uint64_t address_by_offset(const struct matcher *matcher, uint32_t place) {
    return function_start(matcher, place) + matcher->script->places.items[place].offset;
}

static void add_to_score(struct score *score, uint64_t samples, bool fits) {
    score->all_places += samples > 0;
    score->all_samples += samples;
    score->places += samples && fits;
    score->samples += fits ? samples : 0;
}

// A real run takes a few paths that the simulated one did not.
static bool is_convincing(struct score score) {
    return score.places && 4 * score.places >= 3 * score.all_places &&
           10 * score.samples >= 9 * score.all_samples;
}

static void settle(struct matcher *matcher, uint32_t place, uint64_t address, bool same_build) {
    uint32_t site = site_at(matcher, place, address);
    if (site != NONE && matcher->sites[place].fit != FIT_INSTRUCTION)
        matcher->sites[place] = (struct script_site){site, FIT_INSTRUCTION, same_build};
}

// `shift` leads from the addresses in the file to those in the text.
static void settle_by_shift(struct matcher *matcher, const struct place_list *places,
                            uint64_t shift) {
    vector_each (place, &places->all)
        settle(matcher, *place, matcher->script->places.items[*place].address - shift, true);
}

// The shifts that they show also place the code that perf names otherwise, or not at all.
static void settle_by_offsets(struct matcher *matcher, const struct place_list *places,
                              bool same_build) {
    struct map shifts = {0};
    vector_each (place, &places->all) {
        if (!has_offset(matcher, *place))
            continue;
        uint64_t address = address_by_offset(matcher, *place);
        settle(matcher, *place, address, same_build);
        if (same_build && shifts.count < MOST_SHIFTS)
            map_set(&shifts, matcher->script->places.items[*place].address - address, 1);
    }
    map_each (shift, &shifts)
        settle_by_shift(matcher, places, shift->key);
    map_free(&shifts);
}

// False if no sample has an offset.
static bool match_offsets(struct matcher *matcher, const struct place_list *places,
                          const char *name) {
    struct score score = {0};
    bool moved = false;
    vector_each (place, &places->all) {
        if (!has_offset(matcher, *place) || !matcher->matches[*place].samples)
            continue;
        moved |= !script_place_starts_at(&matcher->script->places.items[*place],
                                         function_start(matcher, *place));
        add_to_score(&score, matcher->matches[*place].samples,
                     site_at(matcher, *place, address_by_offset(matcher, *place)) != NONE);
    }
    bool fits = moved ? score.places == score.all_places && score.places >= FEWEST_MOVED_PLACES
                      : is_convincing(score);
    if (fits)
        settle_by_offsets(matcher, places, !moved);
    if (fits && moved)
        script_note(matcher->notes,
                    "'%s' is another build than the simulated one; its samples still fall on the "
                    "instructions of their functions, so their offsets are trusted",
                    name);
    else if (!fits && score.all_places)
        script_note(matcher->notes,
                    "'%s' seems to be another build than the simulated one, so its samples go by "
                    "their functions' names, and not by their offsets",
                    name);
    return score.all_places > 0;
}

static struct score score_shift(const struct matcher *matcher, const struct place_list *places,
                                uint64_t shift) {
    struct score score = {0};
    vector_each (place, &places->all) {
        uint64_t samples = matcher->matches[*place].samples;
        uint64_t address = matcher->script->places.items[*place].address - shift;
        add_to_score(&score, samples, samples && site_at(matcher, *place, address) != NONE);
    }
    return score;
}

// With addresses alone, it tries each shift that puts the busiest place on an instruction.
static void match_addresses(struct matcher *matcher, const struct place_list *places,
                            uint32_t module) {
    const struct profile *profile = matcher->profile;
    uint32_t busiest = places->all.items[0];
    vector_each (place, &places->all)
        if (matcher->matches[*place].samples > matcher->matches[busiest].samples)
            busiest = *place;
    bool is_named = matcher->matches[busiest].function != NONE;
    uint64_t found = 0, fitting = 0;
    vector_each (site, &profile->sites) {
        uint64_t shift = matcher->script->places.items[busiest].address - site->address;
        if (shift % SMALLEST_PAGE || profile_function_of(profile, site)->module != module ||
            site_at(matcher, busiest, site->address) == NONE)
            continue;
        struct score score = score_shift(matcher, places, shift);
        if (is_convincing(score) && (is_named || !shift || score.places >= FEWEST_UNNAMED_PLACES)) {
            found = shift;
            fitting++;
        }
    }
    if (fitting == 1)
        settle_by_shift(matcher, places, found);
    if (fitting == 1 && !is_named)
        script_note(matcher->notes,
                    "the samples in '%s' have no symbols; they are placed by their addresses, "
                    "which fit its simulated instructions",
                    basename(profile_module_path(profile, module)));
}

void script_match_simulation(const struct profile *profile, const struct perf_script *script,
                             struct script_site *sites, struct script_notes *notes) {
    struct matcher matcher = {profile, script, sites, notes,
                              .matches = memory_new(script->places.count, sizeof(struct match))};
    vector_each (event, &script->measurement.sampled)
        vector_each (stack, &event->stacks)
            matcher.matches[stack->frames[0].offset].samples += stack->samples;
    index_simulation(&matcher);
    struct place_list *by_module = memory_new(profile->modules.count, sizeof *by_module);
    match_names(&matcher, by_module);
    for (uint32_t i = 0; i < profile->modules.count; i++) {
        if (by_module[i].all.count &&
            !match_offsets(&matcher, &by_module[i], basename(profile_module_path(profile, i))))
            match_addresses(&matcher, &by_module[i], i);
        vector_free(&by_module[i].all);
    }
    free(by_module);
    free(matcher.matches);
    free(matcher.next);
    free(matcher.first_site);
    map_free(&matcher.functions);
    map_free(&matcher.instructions);
    map_free(&matcher.lines);
    map_free(&matcher.page_offsets);
}
