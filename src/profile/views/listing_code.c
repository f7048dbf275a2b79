// Listings of instructions. Neighbours are shown too, since that is where samples skid to.
#include "profile/views/listing.h"
#include "profile/views/view.h"
#include "symbols/disassemble.h"

#include <inttypes.h>
#include <string.h>

enum {
    CONTEXT = 2,
    LONGEST_INSTRUCTION = 15
};

struct lister {
    const struct profile *profile;
    struct map hot;      // sites
    struct map troubled; // modules that have been remarked on
    VECTOR(uint32_t) functions;
};

static void choose_hot(struct lister *lister, unsigned quantity, size_t places) {
    struct view view;
    view_build(&view, lister->profile, VIEW_INSTRUCTION, quantity);
    for (size_t i = 0, hot = view_hot_rows(&view, places); i < hot; i++) {
        uint32_t site = view.rows.items[i].first;
        uint32_t function = lister->profile->sites.items[site].function;
        map_set(&lister->hot, site, 1);
        bool known = false;
        vector_each (other, &lister->functions)
            known |= *other == function;
        if (!known)
            vector_push(&lister->functions, function);
    }
    view_free(&view);
}

static struct image *open_unchanged(struct lister *lister, uint32_t module, char **trouble) {
    const struct profile *profile = lister->profile;
    const char *path = profile_module_path(profile, module);
    const char *build_id = profile_name(profile, profile->modules.items[module].build_id);
    struct error error;
    struct image *image = image_open(path, &error);
    if (image && strcmp(image_build_id(image), build_id) == 0)
        return image;
    if (!map_get(&lister->troubled, module))
        *trouble = string_format("%s %s, so its instructions are not shown.", path,
                                 image ? "has been rebuilt since the run" : "cannot be read");
    map_set(&lister->troubled, module, 1);
    image_close(image);
    return NULL;
}

static int by_address(const void *left, const void *right) {
    const struct profile_site *const *a = left, *const *b = right;
    return ((*a)->address > (*b)->address) - ((*a)->address < (*b)->address);
}

static struct listing_line list_site(const struct profile *profile, const struct image *image,
                                     const struct profile_site *site) {
    struct listing_line line = {.label = string_format("%" PRIx64, site->address),
                                .text = image ? image_disassemble(image, site->address) : NULL};
    if (!line.text) {
        char *place = profile_site_line(profile, site);
        line.text = string_format("(in %s)", place);
        free(place);
    }
    tally_add_to(&profile->tallies, site->tally, &line.counts);
    return line;
}

static bool is_near_hot(const struct lister *lister, const struct profile_site **sites,
                        size_t count, size_t index) {
    for (size_t i = index > CONTEXT ? index - CONTEXT : 0; i <= index + CONTEXT && i < count; i++)
        if (map_get(&lister->hot, (uint64_t)(sites[i] - lister->profile->sites.items)))
            return true;
    return false;
}

static struct listing list_function(struct lister *lister, uint32_t index) {
    const struct profile *profile = lister->profile;
    const struct profile_function *function = &profile->functions.items[index];
    VECTOR(const struct profile_site *) sites = {0};
    for (size_t i = 0; i < profile->sites.count; i++)
        if (profile->sites.items[i].function == index && profile->sites.items[i].tally)
            vector_push(&sites, &profile->sites.items[i]);
    vector_sort(&sites, by_address);

    struct listing listing = {
        .title = string_format("%s, in %s", profile_function_label(profile, function),
                               basename(profile_module_path(profile, function->module)))};
    struct image *image = open_unchanged(lister, function->module, &listing.trouble);
    for (size_t i = 0, last = 0; i < sites.count; i++) {
        if (!is_near_hot(lister, sites.items, sites.count, i))
            continue;
        uint64_t distance = sites.items[i]->address - sites.items[last]->address;
        bool after_gap = listing.lines.count && (i > last + 1 || distance > LONGEST_INSTRUCTION);
        vector_push(&listing.lines, list_site(profile, image, sites.items[i]))->after_gap =
            after_gap;
        last = i;
    }
    image_close(image);
    vector_free(&sites);
    return listing;
}

void listings_add_code(struct listings *listings, const struct profile *profile, unsigned quantity,
                       size_t places) {
    struct lister lister = {.profile = profile};
    choose_hot(&lister, quantity, places);
    if (profile->has[QUANTITY_FIRST_SAMPLED])
        choose_hot(&lister, QUANTITY_FIRST_SAMPLED, places);
    vector_each (function, &lister.functions)
        vector_push(&listings->all, list_function(&lister, *function));
    vector_free(&lister.functions);
    map_free(&lister.hot);
    map_free(&lister.troubled);
}
