// Chooses where to set breakpoints.
#include "compare/exact/breakpoints.h"

#include "counters/native/debug_registers.h"
#include "profile/views/view.h"
#include "symbols/symbols.h"

#include <inttypes.h>
#include <string.h>

enum {
    MOST_INSTRUCTIONS = 6,
    MOST_WORDS = 2,
    MOST_FUNCTIONS_TRIED = 200,
    HIT_BUDGET = 40000, // a hit costs 5 to 25 microseconds
};

struct chooser {
    const struct simulation *simulation;
    struct targets targets;
    uint64_t budget;
};

// A module's file, and where the simulated run had it.
struct loaded {
    struct image *image;
    uint64_t bias;
};

static bool is_library(const char *path) {
    return strstr(basename(path), ".so");
}

// The vDSO's path depends on the clock, and generated code has no file to read.
static bool load(const struct sim_result *result, const char *path, struct loaded *loaded) {
    struct error ignored;
    loaded->image = path && path[0] == '/' ? image_open(path, &ignored) : NULL;
    for (size_t i = 0; loaded->image && i < result->site_count; i++) {
        struct stream_site site;
        struct metrics metrics;
        sim_result_site(result, i, &site, &metrics);
        const char *own =
            site.module < result->modules.count ? result->modules.items[site.module] : NULL;
        if (own && strcmp(own, path) == 0 &&
            image_address_of(loaded->image, site.offset, &loaded->bias)) {
            loaded->bias = site.address - loaded->bias;
            return true;
        }
    }
    if (loaded->image)
        image_close(loaded->image);
    return false;
}

static bool can_break_at(const struct image *image, const struct profile_function *function,
                         uint64_t address) {
    size_t after;
    const uint8_t *code = image_bytes(image, address, &after);
    return code && debug_counts_exactly(code, address - function->address, after);
}

// With no image, it does not ask whether the instruction can take a breakpoint.
static const struct profile_site *busiest_site(const struct view *view, const struct view_row *row,
                                               const struct image *image, uint64_t limit) {
    const struct profile *profile = view->profile;
    const struct profile_site *best = NULL;
    uint64_t most = 0;
    uint32_t member = row->first;
    do {
        const struct profile_site *site = &profile->sites.items[member];
        uint64_t count = tally_get(&profile->tallies, site->tally, METRIC_INSTRUCTIONS);
        if (count > most && count <= limit &&
            (!image || can_break_at(image, profile_function_of(profile, site), site->address))) {
            best = site;
            most = count;
        }
    } while ((member = view->next[member]));
    return best;
}

char *target_name_instruction(const struct profile *profile, const struct profile_site *site) {
    const struct profile_function *function = profile_function_of(profile, site);
    const char *name = profile_name(profile, function->name), *offset = strstr(name, "+0x");
    if (offset) // a stripped function is itself named by its module and address
        return string_format("%.*s+0x%" PRIx64, (int)(offset - name), name, site->address);
    return string_format("%s+0x%" PRIx64, name, site->address - function->address);
}

uint64_t target_count_in(const struct target *target, const struct sim_result *result) {
    if (target->place == PLACE_DATA) {
        vector_each (watch, &result->watches)
            if (watch->address == target->address)
                return watch->hits;
        return 0;
    }
    // After an exec, several modules may have had an instruction at this address.
    uint64_t count = 0;
    for (size_t i = 0; i < result->site_count; i++) {
        struct stream_site site;
        struct metrics metrics;
        sim_result_site(result, i, &site, &metrics);
        count += site.address == target->address ? metrics.count[METRIC_INSTRUCTIONS] : 0;
    }
    return count;
}

static bool is_chosen(const struct chooser *chooser, uint64_t address) {
    vector_each (target, &chooser->targets.list)
        if (target->address == address)
            return true;
    return false;
}

static void choose_in_function(struct chooser *chooser, const struct view *view,
                               const struct view_row *row) {
    const struct profile *profile = view->profile;
    const struct profile_function *function =
        profile_function_of(profile, &profile->sites.items[row->first]);
    struct loaded loaded;
    if (!busiest_site(view, row, NULL, chooser->budget / 2) ||
        !load(chooser->simulation->result, profile_module_path(profile, function->module), &loaded))
        return;
    const struct profile_site *site = busiest_site(view, row, loaded.image, chooser->budget / 2);
    image_close(loaded.image);
    if (!site || is_chosen(chooser, loaded.bias + site->address))
        return;
    struct target target = {.place = PLACE_INSTRUCTION, .address = loaded.bias + site->address};
    target.simulated = target_count_in(&target, chooser->simulation->result);
    if (!target.simulated || target.simulated > chooser->budget)
        return;
    target.name = target_name_instruction(profile, site);
    chooser->budget -= target.simulated;
    vector_push(&chooser->targets.list, target);
}

// The program's own functions get half of the places, however busy its libraries are.
static void choose_instructions(struct chooser *chooser) {
    const struct profile *profile = chooser->simulation->profile;
    struct view view;
    view_build(&view, profile, VIEW_FUNCTION, METRIC_INSTRUCTIONS);
    bool *tried = memory_new(view.rows.count, sizeof *tried);
    for (size_t places = MOST_INSTRUCTIONS / 2; places <= MOST_INSTRUCTIONS; places *= 2)
        for (size_t i = 0; i < view.rows.count && i < MOST_FUNCTIONS_TRIED &&
                           chooser->targets.list.count < places;
             i++) {
            const struct profile_site *site = &profile->sites.items[view.rows.items[i].first];
            const char *path =
                profile_module_path(profile, profile_function_of(profile, site)->module);
            if (tried[i] || path_is_loader(path) ||
                (places < MOST_INSTRUCTIONS && is_library(path)))
                continue;
            tried[i] = true;
            choose_in_function(chooser, &view, &view.rows.items[i]);
        }
    free(tried);
    view_free(&view);
}

static char *name_word(const struct sim_result *result, const struct sim_watch *watch) {
    char *name = NULL;
    struct loaded loaded;
    if (watch->site.module < result->modules.count &&
        load(result, result->modules.items[watch->site.module], &loaded)) {
        struct symbol_list variables = image_variables(loaded.image);
        for (size_t i = 0; !name && i < variables.count; i++) {
            uint64_t offset = watch->address - loaded.bias - variables.items[i].address;
            if (offset >= variables.items[i].size)
                continue;
            char *demangled = symbol_demangle(variables.items[i].name);
            name = string_format("%s+%" PRIu64, demangled, offset);
            free(demangled);
        }
        image_close(loaded.image);
    }
    return name ? name : string_format("0x%" PRIx64, watch->address);
}

// Words that the program's own code touches come before those of its libraries.
static uint64_t merit(const struct sim_result *result, const struct sim_watch *watch) {
    const char *path = watch->site.module < result->modules.count
                           ? result->modules.items[watch->site.module]
                           : NULL;
    if (!path || path[0] != '/' || path_is_loader(path))
        return 0;
    return watch->hits + (is_library(path) ? 0 : WATCH_LIMIT);
}

static void choose_word(struct chooser *chooser) {
    const struct sim_result *result = chooser->simulation->result;
    const struct sim_watch *best = NULL;
    vector_each (watch, &result->watches)
        if (!is_chosen(chooser, watch->address) &&
            merit(result, watch) > (best ? merit(result, best) : 0))
            best = watch;
    if (best)
        vector_push(&chooser->targets.list, (struct target){PLACE_DATA, name_word(result, best),
                                                            best->address, best->hits});
}

struct targets targets_choose(const struct simulation *simulation) {
    struct chooser chooser = {.simulation = simulation, .budget = HIT_BUDGET};
    choose_instructions(&chooser);
    // The model counts a word's hits in the first process only, and outside the region too.
    bool one_process = true;
    vector_each (thread, &simulation->result->threads)
        one_process &= thread->process == 0;
    for (int i = 0; i < MOST_WORDS && one_process && !simulation->result->region; i++)
        choose_word(&chooser);
    return chooser.targets;
}

struct event target_event(const struct target *target) {
    return target->place == PLACE_DATA ? event_watch(target->address, sizeof(uint64_t))
                                       : event_execution(target->address);
}

void targets_free(struct targets *targets) {
    vector_each (target, &targets->list)
        free(target->name);
    vector_free(&targets->list);
}
