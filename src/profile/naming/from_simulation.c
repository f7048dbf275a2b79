// Builds a profile from what the model counted.
#include "profile/naming/builder.h"

#include <string.h>

// A site of the model, before it has a name.
struct raw_site {
    uint64_t offset;
    uint32_t module, index;
    uint32_t tally; // in a store of their own
};

static const char *path_of(const struct builder *builder, uint32_t module) {
    const struct sim_result *result = builder->result;
    return module < result->modules.count ? result->modules.items[module] : NULL;
}

uint32_t builder_module(const struct builder *builder, uint32_t module) {
    return namer_module(builder->namer, path_of(builder, module));
}

static uint32_t code_of(const struct builder *builder, uint32_t module) {
    return namer_code(builder->namer, path_of(builder, module));
}

uint32_t builder_site(const struct builder *builder, uint32_t site) {
    if (builder->sites[site])
        return builder->sites[site] - 1;
    struct stream_site place;
    sim_result_site(builder->result, site, &place, &(struct metrics){{0}});
    return namer_site(builder->namer, code_of(builder, place.module), place.offset);
}

uint32_t builder_call_site(const struct builder *builder, const struct stream_site *call) {
    return namer_site_around(builder->namer, code_of(builder, call->module), call->offset);
}

static uint32_t intern_metrics(struct profile *profile, const struct metrics *metrics) {
    struct counts counts = counts_from_metrics(metrics);
    return tally_intern(&profile->tallies, &counts);
}

uint32_t builder_tally(const struct builder *builder, uint32_t counts) {
    struct metrics metrics;
    sim_result_counts(builder->result, counts, &metrics);
    return intern_metrics(builder->profile, &metrics);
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

// In the order of their addresses, so that each function is looked up once, and so that the result
// does not depend on the order in which the model met them.
static void add_sites(const struct builder *builder) {
    struct profile *profile = builder->profile;
    VECTOR(struct raw_site) raw = {0};
    struct tally_store unordered = {0};
    for (uint32_t i = 0; i < builder->result->site_count; i++) {
        struct stream_site place;
        struct metrics metrics;
        sim_result_site(builder->result, i, &place, &metrics);
        struct counts counts = counts_from_metrics(&metrics);
        uint32_t tally = tally_intern(&unordered, &counts);
        if (tally)
            vector_push(&raw, (struct raw_site){place.offset, place.module, i, tally});
    }
    vector_sort(&raw, by_place);
    uint32_t *tallies = memory_new(tally_store_count(&unordered), sizeof *tallies);
    uint32_t module = 0;
    vector_each (site, &raw) {
        if (site == raw.items || site[-1].module != site->module)
            module = code_of(builder, site->module);
        uint32_t index = namer_site(builder->namer, module, site->offset);
        if (!tallies[site->tally]) {
            struct counts counts = {{0}};
            tally_add_to(&unordered, site->tally, &counts);
            tallies[site->tally] = tally_intern(&profile->tallies, &counts);
        }
        charge(profile, &profile->sites.items[index].tally, tallies[site->tally]);
        builder->sites[site->index] = index + 1;
    }
    free(tallies);
    tally_store_free(&unordered);
    vector_free(&raw);
}

// The counts of one function on one call stack.
struct leaf {
    uint32_t parent, function, site, counts;
};

static int by_stack(const void *left, const void *right) {
    const struct leaf *a = left, *b = right;
    if (a->parent != b->parent)
        return a->parent < b->parent ? -1 : 1;
    if (a->function != b->function)
        return a->function < b->function ? -1 : 1;
    return (a->site > b->site) - (a->site < b->site);
}

// A function's counts on one stack stand together, at its first site.
static void add_leaves(const struct builder *builder, const struct leaf *leaves, size_t count) {
    struct profile *profile = builder->profile;
    for (size_t end = 0; end < count;) {
        const struct leaf *first = &leaves[end];
        struct metrics sum = {{0}}, more;
        for (; end < count && leaves[end].parent == first->parent &&
               leaves[end].function == first->function;
             end++) {
            sim_result_counts(builder->result, leaves[end].counts, &more);
            metrics_add(&sum, &more);
        }
        uint32_t frame = namer_frame(builder->namer, first->parent, first->site);
        profile->frames.items[frame].tally = intern_metrics(profile, &sum);
    }
}

static void add_stacks(const struct builder *builder) {
    const struct sim_result *result = builder->result;
    uint32_t *frames = memory_new(result->frames.count, sizeof *frames);
    for (size_t i = 1; i < result->frames.count; i++) {
        const struct sim_frame *frame = &result->frames.items[i];
        frames[i] = namer_frame(builder->namer, frames[frame->parent],
                                builder_call_site(builder, &frame->call));
    }
    VECTOR(struct leaf) leaves = {0};
    vector_each (row, &result->stack_rows) {
        uint32_t site = builder_site(builder, row->site);
        uint32_t function = builder->profile->sites.items[site].function;
        vector_push(&leaves, (struct leaf){frames[row->frame], function, site, row->counts});
    }
    vector_sort(&leaves, by_stack);
    add_leaves(builder, leaves.items, leaves.count);
    vector_free(&leaves);
    free(frames);
}

static void add_totals(struct profile *profile, const struct sim_result *result) {
    profile->simulated = true;
    profile->machine = result->machine;
    profile->why = result->why;
    profile->stacks_cut = result->frames_cut;
    profile->region = result->region ? string_copy(result->region) : NULL;
    profile->region_entries = result->region_entries;
    profile->page_faults = result->page_faults;
    profile->totals = counts_from_metrics(&result->totals);
    for (unsigned metric = 0; metric < METRIC_COUNT; metric++)
        profile->has[metric] = metric_exists(metric, &result->machine, result->why);
    vector_each (thread, &result->threads) {
        uint32_t tally = intern_metrics(profile, &thread->totals);
        vector_push(&profile->threads, (struct profile_thread){thread->process, tally, 0});
    }
}

void profile_add_simulation(struct profile *profile, const struct sim_result *result,
                            const struct naming *naming) {
    struct builder builder = {profile, result, namer_new(profile, naming),
                              memory_new(result->site_count, sizeof(uint32_t))};
    add_totals(profile, result);
    add_sites(&builder);
    add_stacks(&builder);
    builder_add_data(&builder);
    free(builder.sites);
    namer_delete(builder.namer);
}
