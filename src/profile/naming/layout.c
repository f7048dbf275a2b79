#include "profile/naming/layout.h"

enum {
    MOST_OWNERS = 256 // of one address
};

struct node {
    struct profile_span span;
    uint64_t reach; // the highest end in its subtree
};

struct data_layout {
    const struct profile *profile;
    struct node *nodes; // by start; the middle one of a range is the root of its subtree
    size_t count;
    struct map uses;   // a site and an object that it missed on
    bool has_threads;  // whose blocks and stacks lie wherever the order of their calls puts them
    uint32_t nameless; // the object "[unknown]", or NO_OBJECT
};

struct owners {
    uint32_t objects[MOST_OWNERS];
    size_t count; // it goes on counting when there is no more room
};

static int by_start(const void *left, const void *right) {
    const struct node *a = left, *b = right;
    return (a->span.start > b->span.start) - (a->span.start < b->span.start);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the logarithm of the count
static uint64_t find_reach(struct node *nodes, size_t count) {
    if (!count)
        return 0;
    struct node *root = &nodes[count / 2];
    uint64_t left = find_reach(nodes, count / 2), right = find_reach(root + 1, (count - 1) / 2);
    uint64_t below = left > right ? left : right, end = root->span.start + root->span.length;
    return root->reach = below > end ? below : end;
}

// A use that only samples made says nothing of the simulated run.
static bool is_simulated(const struct profile *profile, const struct profile_use *use) {
    struct counts counts = {{0}};
    tally_add_to(&profile->tallies, use->tally, &counts);
    for (unsigned metric = 0; metric < METRIC_COUNT; metric++)
        if (counts.of[metric])
            return true;
    return false;
}

struct data_layout *data_layout_new(const struct profile *profile) {
    if (!profile->spans.count)
        return NULL;
    struct data_layout *layout = memory_new(1, sizeof *layout);
    *layout = (struct data_layout){profile, memory_new(profile->spans.count, sizeof(struct node)),
                                   .nameless = profile_nameless_object(profile)};
    vector_each (span, &profile->spans)
        layout->nodes[layout->count++].span = *span;
    qsort(layout->nodes, layout->count, sizeof *layout->nodes, by_start);
    find_reach(layout->nodes, layout->count);
    vector_each (use, &profile->uses)
        if (is_simulated(profile, use))
            map_set(&layout->uses, profile_use_key(use->site, use->object), 1);
    struct map processes = {0};
    vector_each (thread, &profile->threads)
        map_set(&processes, thread->process, 1);
    layout->has_threads = processes.count < profile->threads.count;
    map_free(&processes);
    return layout;
}

void data_layout_delete(struct data_layout *layout) {
    if (!layout)
        return;
    map_free(&layout->uses);
    free(layout->nodes);
    free(layout);
}

static void add_owner(struct owners *owners, uint32_t object) {
    for (size_t i = 0; i < owners->count && i < MOST_OWNERS; i++)
        if (owners->objects[i] == object)
            return;
    if (owners->count++ < MOST_OWNERS)
        owners->objects[owners->count - 1] = object;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the logarithm of the count
static void find_owners(const struct node *nodes, size_t count, uint64_t address,
                        struct owners *owners) {
    const struct node *root = &nodes[count / 2];
    if (!count || root->reach <= address)
        return;
    find_owners(nodes, count / 2, address, owners);
    if (root->span.start > address)
        return;
    if (address - root->span.start < root->span.length)
        add_owner(owners, root->span.object);
    find_owners(root + 1, (count - 1) / 2, address, owners);
}

static bool is_variable_of(const struct profile *profile, uint32_t object, uint32_t path) {
    return profile->objects.items[object].kind == DATA_VARIABLE &&
           profile->objects.items[object].module == path;
}

// A library's variables lie in the mapping of its file, and hide it.
static void drop_hidden_files(const struct profile *profile, struct owners *owners) {
    for (size_t i = owners->count; i--;) {
        const struct profile_object *file = &profile->objects.items[owners->objects[i]];
        bool hidden = false;
        for (size_t other = 0; file->kind == DATA_FILE && other < owners->count; other++)
            hidden |= is_variable_of(profile, owners->objects[other], file->module);
        if (hidden)
            owners->objects[i] = owners->objects[--owners->count];
    }
}

static void keep_variables_of(const struct profile *profile, uint32_t path, struct owners *owners) {
    for (size_t i = owners->count; i--;)
        if (!is_variable_of(profile, owners->objects[i], path))
            owners->objects[i] = owners->objects[--owners->count];
}

static bool uses(const struct data_layout *layout, uint32_t site, uint32_t object) {
    return map_get(&layout->uses, profile_use_key(site, object));
}

// Spans include the gaps between blocks and outlast them, and an allocator works there.
static bool needs_a_use(const struct data_layout *layout, uint32_t site, uint32_t object) {
    uint32_t kind = layout->profile->objects.items[object].kind;
    return kind != DATA_VARIABLE && (layout->has_threads || uses(layout, site, layout->nameless));
}

static uint32_t settle(const struct data_layout *layout, uint32_t site,
                       const struct owners *owners) {
    if (owners->count == 1 && !needs_a_use(layout, site, owners->objects[0]))
        return owners->objects[0];
    uint32_t found = NO_OBJECT;
    for (size_t i = 0; i < owners->count; i++) {
        if (!uses(layout, site, owners->objects[i]))
            continue;
        if (found != NO_OBJECT)
            return NO_OBJECT;
        found = owners->objects[i];
    }
    return found;
}

uint32_t data_layout_find(const struct data_layout *layout, struct measured_access access) {
    if (!layout)
        return NO_OBJECT;
    const struct profile *profile = layout->profile;
    const struct profile_site *site = &profile->sites.items[access.site];
    uint64_t simulated = profile_site_run_address(profile, site);
    if (access.other_addresses && !(access.instruction && simulated))
        return NO_OBJECT;
    if (access.other_addresses)
        access.address += simulated - access.instruction;
    struct owners owners;
    owners.count = 0;
    find_owners(layout->nodes, layout->count, access.address, &owners);
    if (owners.count > MOST_OWNERS)
        return NO_OBJECT;
    if (access.other_addresses)
        keep_variables_of(profile,
                          profile->modules.items[profile_function_of(profile, site)->module].path,
                          &owners);
    drop_hidden_files(profile, &owners);
    uint32_t object = settle(layout, access.site, &owners);
    return object == layout->nameless ? NO_OBJECT : object;
}
