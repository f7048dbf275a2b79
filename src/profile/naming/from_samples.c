// Adds the real machine's samples to a profile.
#include "profile/naming/layout.h"
#include "profile/naming/namer.h"
#include "profile/script/samples.h"

struct sample_builder {
    struct profile *profile;
    struct namer *namer;
    uint32_t *modules;               // the namer's, for each of the measurement's
    const struct script_site *sites; // in their place, for imported samples
};

static uint32_t site_of(const struct sample_builder *builder, const struct sampled_frame *frame) {
    if (!builder->modules)
        return builder->sites[frame->offset].site;
    return namer_site(builder->namer, builder->modules[frame->module], frame->offset);
}

static void add_stack(const struct sample_builder *builder, const struct sampled_stack *stack,
                      unsigned quantity, bool with_callers) {
    struct profile *profile = builder->profile;
    struct counts counts = {{0}};
    counts.of[quantity] = stack->samples;
    profile->totals.of[quantity] += stack->samples;
    uint32_t site = site_of(builder, &stack->frames[0]);
    uint32_t *tally = &profile->sites.items[site].tally;
    *tally = tally_plus(&profile->tallies, *tally, &counts);
    if (!with_callers)
        return;
    uint32_t frame = 0;
    for (uint32_t depth = stack->depth; depth-- > 0;)
        frame = namer_frame(builder->namer, frame, site_of(builder, &stack->frames[depth]));
    tally = &profile->frames.items[frame].tally;
    *tally = tally_plus(&profile->tallies, *tally, &counts);
}

// One module in another place shows that the run had other libraries, or other limits.
static bool had_other_addresses(const struct profile *profile, const struct sampled_event *event,
                                const struct placed_access *placed) {
    bool other = !event->fixed_addresses;
    for (size_t i = 0; i < event->accesses.count && !other; i++) {
        uint64_t measured = event->accesses.items[i].instruction;
        uint64_t simulated =
            profile_site_run_address(profile, &profile->sites.items[placed[i].site]);
        other = measured && simulated && measured != simulated;
    }
    return other;
}

static void place_accesses(const struct sample_builder *builder, const struct sampled_event *event,
                           unsigned number) {
    struct profile *profile = builder->profile;
    struct placed_access *placed = memory_new(event->accesses.count, sizeof *placed);
    for (size_t i = 0; i < event->accesses.count; i++)
        placed[i].site = site_of(builder, &event->accesses.items[i].place);
    bool other = had_other_addresses(profile, event, placed);
    struct data_layout *layout = data_layout_new(profile);
    for (size_t i = 0; i < event->accesses.count; i++) {
        const struct sampled_access *access = &event->accesses.items[i];
        placed[i].object =
            data_layout_find(layout, (struct measured_access){placed[i].site, access->address,
                                                              other, access->instruction});
    }
    data_layout_delete(layout);
    profile->placed[number] = placed;
    profile->sampled_at_other_addresses[number] = other;
    profile->sampled_by_data[number] = true;
}

static void charge_use(struct profile *profile, struct profile_use *use, unsigned quantity,
                       uint64_t samples) {
    struct counts counts = {{0}};
    counts.of[quantity] = samples;
    if (samples)
        use->tally = tally_plus(&profile->tallies, use->tally, &counts);
}

// Samples without an object go to "[unknown]", so that the objects add up to the total.
static void add_to_uses(struct profile *profile, const struct sampled_event *event,
                        unsigned number) {
    unsigned quantity = QUANTITY_FIRST_SAMPLED + number;
    uint32_t nameless = profile_nameless_object(profile);
    uint64_t *placed_at = memory_new(profile->sites.count, sizeof *placed_at);
    struct map samples = {0};
    for (size_t i = 0; i < event->accesses.count; i++) {
        struct placed_access placed = profile->placed[number][i];
        uint64_t key = profile_use_key(placed.site, placed.object);
        if (placed.object != NO_OBJECT)
            map_set(&samples, key, map_get(&samples, key) + 1);
        placed_at[placed.site] += placed.object != NO_OBJECT;
    }
    for (uint32_t site = 0; site < profile->sites.count; site++) {
        uint64_t all = tally_get(&profile->tallies, profile->sites.items[site].tally, quantity);
        if (all > placed_at[site])
            map_set(&samples, profile_use_key(site, nameless), all - placed_at[site]);
    }
    vector_each (use, &profile->uses) {
        uint64_t key = profile_use_key(use->site, use->object);
        charge_use(profile, use, quantity, map_get(&samples, key));
        map_set(&samples, key, 0);
    }
    map_each (entry, &samples) {
        struct profile_use use = {(uint32_t)(entry->key >> 32), (uint32_t)entry->key,
                                  .evictor = nameless};
        charge_use(profile, vector_push(&profile->uses, use), quantity, entry->value);
    }
    map_free(&samples);
    free(placed_at);
}

static void add_event(const struct sample_builder *builder, const struct sampled_event *event) {
    struct profile *profile = builder->profile;
    unsigned number = (unsigned)profile->sampled.count, quantity = QUANTITY_FIRST_SAMPLED + number;
    vector_push(&profile->sampled, string_format("samples.%s", event->name));
    profile->has[quantity] = true;
    bool with_callers = false;
    const struct sampled_stack *stacks = event->stacks.items;
    for (size_t i = 0; i < event->stacks.count; i++)
        with_callers |= stacks[i].depth > 1;
    for (size_t i = 0; i < event->stacks.count; i++)
        if (stacks[i].depth > 0)
            add_stack(builder, &stacks[i], quantity, with_callers);
    if (event->accesses.count && profile->spans.count &&
        profile_nameless_object(profile) != NO_OBJECT) {
        place_accesses(builder, event, number);
        add_to_uses(profile, event, number);
    }
}

void profile_add_samples(struct profile *profile, const struct measurement *measurement,
                         const struct naming *naming) {
    if (measurement->sampled.count == 0)
        return;
    struct sample_builder builder = {profile, namer_new(profile, naming),
                                     memory_new(measurement->modules.count, sizeof(uint32_t)),
                                     NULL};
    for (size_t i = 0; i < measurement->modules.count; i++)
        builder.modules[i] = namer_code(builder.namer, measurement->modules.items[i]);
    for (size_t i = 0; i < measurement->sampled.count; i++)
        if (profile->sampled.count < MAX_SAMPLED_EVENTS)
            add_event(&builder, &measurement->sampled.items[i]);
    free(builder.modules);
    namer_finish(builder.namer);
}

void profile_add_script_samples(struct profile *profile, const struct measurement *measurement,
                                const struct script_site *sites) {
    struct sample_builder builder = {profile, namer_new(profile, &(struct naming){0}),
                                     .sites = sites};
    vector_each (event, &measurement->sampled)
        add_event(&builder, event);
    namer_finish(builder.namer);
}
