// Builds a profile from what the model counted.
#include "profile/namer.h"

struct builder {
    struct profile *profile;
    const struct sim_result *result;
    struct namer *namer;
};

// A site of the model, before it has a name.
struct raw_site {
    uint64_t offset;
    uint32_t module, tally;
};

static uint32_t module_of(const struct builder *builder, uint32_t number) {
    const struct sim_result *result = builder->result;
    return namer_module(builder->namer,
                        number < result->modules.count ? result->modules.items[number] : NULL);
}

static uint32_t intern_metrics(struct profile *profile, const struct metrics *metrics) {
    struct counts counts = counts_from_metrics(metrics);
    return tally_intern(&profile->tallies, &counts);
}

static int by_place(const void *left, const void *right) {
    const struct raw_site *a = left, *b = right;
    if (a->module != b->module)
        return a->module < b->module ? -1 : 1;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

// A file that several processes load is several modules in the model, and one here.
static void charge(struct profile *profile, uint32_t *tally, uint32_t more) {
    if (*tally) {
        struct counts counts = {{0}};
        tally_add_to(&profile->tallies, more, &counts);
        more = tally_plus(&profile->tallies, *tally, &counts);
    }
    *tally = more;
}

// In the order of their addresses, so that each function is looked up once.
static void add_sites(const struct builder *builder) {
    struct profile *profile = builder->profile;
    VECTOR(struct raw_site) raw = {0};
    for (size_t i = 0; i < builder->result->site_count; i++) {
        struct stream_site site;
        struct metrics metrics;
        sim_result_site(builder->result, i, &site, &metrics);
        uint32_t tally = intern_metrics(profile, &metrics);
        if (tally)
            vector_push(&raw, (struct raw_site){site.offset, site.module, tally});
    }
    vector_sort(&raw, by_place);
    uint32_t module = 0;
    vector_each (site, &raw) {
        if (site == raw.items || site[-1].module != site->module)
            module = module_of(builder, site->module);
        uint32_t index = namer_site(builder->namer, module, site->offset);
        charge(profile, &profile->sites.items[index].tally, site->tally);
    }
    vector_free(&raw);
}

static void add_totals(struct profile *profile, const struct sim_result *result) {
    profile->simulated = true;
    profile->machine = result->machine;
    profile->why = result->why;
    profile->region = result->region ? string_copy(result->region) : NULL;
    profile->region_entries = result->region_entries;
    profile->page_faults = result->page_faults;
    profile->totals = counts_from_metrics(&result->totals);
    for (unsigned metric = 0; metric < METRIC_COUNT; metric++)
        profile->has[metric] = metric_exists(metric, &result->machine, result->why);
    for (size_t i = 0; i < result->threads.count; i++) {
        const struct sim_thread *thread = &result->threads.items[i];
        uint32_t tally = intern_metrics(profile, &thread->totals);
        vector_push(&profile->threads, (struct profile_thread){thread->process, tally});
    }
}

void profile_add_simulation(struct profile *profile, const struct sim_result *result,
                            const struct naming *naming) {
    struct builder builder = {profile, result, namer_new(profile, naming)};
    add_totals(profile, result);
    add_sites(&builder);
    namer_delete(builder.namer);
}
