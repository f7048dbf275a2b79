#include "compare/totals/instruction_mix.h"

#include "symbols/disassemble.h"

#include <math.h>
#include <string.h>

// An instruction with a smaller share of all executions is not worth decoding.
static const double least_share = 1e-5;

static double count_at(const struct profile *profile, const struct profile_site *site,
                       enum metric metric) {
    return (double)tally_get(&profile->tallies, site->tally, metric);
}

double instruction_mix_extra_accesses(const struct profile *profile, enum metric kind) {
    double extra = 0;
    vector_each (site, &profile->sites) {
        double executions = count_at(profile, site, METRIC_INSTRUCTIONS);
        if (executions > 0) // a trace may have no instructions
            extra += fmax(0, count_at(profile, site, kind) - executions);
    }
    return extra;
}

static struct image *open_if_unchanged(const struct profile *profile, uint32_t module) {
    struct error ignored;
    struct image *image = image_open(profile_module_path(profile, module), &ignored);
    const char *build_id = profile_name(profile, profile->modules.items[module].build_id);
    if (image && strcmp(image_build_id(image), build_id) == 0)
        return image;
    image_close(image);
    return NULL;
}

static bool may_be_prefetch(const struct image *image, uint64_t address) {
    char *text = image ? image_disassemble(image, address) : NULL;
    bool may = !image || (text && strncmp(text, "prefetch", strlen("prefetch")) == 0);
    free(text);
    return may;
}

static double possible_prefetches_in(const struct profile *profile, uint32_t module) {
    struct image *image = open_if_unchanged(profile, module);
    double least = least_share * (double)profile->totals.of[METRIC_INSTRUCTIONS], sum = 0;
    vector_each (site, &profile->sites) {
        if (profile_function_of(profile, site)->module != module)
            continue;
        double executions = count_at(profile, site, METRIC_INSTRUCTIONS);
        double accesses =
            count_at(profile, site, METRIC_LOADS) + count_at(profile, site, METRIC_STORES);
        if (executions >= least && accesses == 0 && may_be_prefetch(image, site->address))
            sum += executions;
    }
    image_close(image);
    return sum;
}

double instruction_mix_possible_prefetches(const struct profile *profile) {
    double sum = 0;
    for (uint32_t module = 0; module < profile->modules.count; module++)
        sum += possible_prefetches_in(profile, module);
    return sum;
}
