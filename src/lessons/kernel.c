#include "lessons/kernel.h"

#include "symbols/symbols.h"

#include <string.h>

static const double most_in_bursts = 0.25;

struct kernel {
    struct image *image;
    const char *program, *name;
};

static bool is_in_kernel(const struct kernel *kernel, const char *module, uint64_t offset) {
    uint64_t address;
    if (strcmp(module ?: "", kernel->program) != 0 ||
        !image_address_of(kernel->image, offset, &address))
        return false;
    struct function function = image_function_at(kernel->image, address);
    bool inside = symbol_matches(function.name, kernel->name);
    free(function.name);
    return inside;
}

bool kernel_count(const struct sim_result *result, const char *program, struct lesson_case *each,
                  struct error *error) {
    struct kernel kernel = {image_open(program, error), program, each->kernel};
    if (!kernel.image)
        return false;
    uint64_t time = 0;
    for (size_t i = 0; i < result->site_count; i++) {
        struct stream_site site;
        struct metrics metrics;
        sim_result_site(result, i, &site, &metrics);
        if (!is_in_kernel(&kernel, result->modules.items[site.module], site.offset))
            continue;
        each->simulated += metrics.count[each->metric];
        each->loads += metrics.count[METRIC_LOADS];
        time += metrics.count[METRIC_TIME];
        each->has_simulated = true;
    }
    if (time)
        each->estimated = (double)time / (double)lesson_case_steps(each);
    image_close(kernel.image);
    return each->has_simulated ||
           error_set(error, "the workload never ran a function called %s", each->kernel);
}

bool kernel_miss_shares(const struct measurement *measurement, const char *program,
                        const char *name, struct kernel_timing *timing, struct error *error) {
    const struct timed_loads *timed = &measurement->timed;
    struct kernel kernel = {image_open(program, error), program, name};
    if (!kernel.image)
        return false;
    VECTOR(bool) inside = {0};
    vector_each (site, &timed->sites)
        vector_push(&inside,
                    is_in_kernel(&kernel, measurement->modules.items[site->module], site->offset));
    struct load_set set = {0};
    double in_bursts = 0;
    vector_each (sample, &timed->samples) {
        if (!*vector_reach(&inside, sample->site))
            continue;
        load_set_add(&set, sample);
        in_bursts += sample->in_burst;
    }
    struct load_levels levels = load_levels_open(timed);
    timing->shares = miss_shares_of(&levels, &set);
    timing->noisy = in_bursts > most_in_bursts * (double)load_set_count(&set);
    bool sampled = load_set_count(&set);
    load_levels_close(&levels);
    load_set_free(&set);
    vector_free(&inside);
    image_close(kernel.image);
    return sampled || error_set(error, "no load of %s was sampled", name);
}
