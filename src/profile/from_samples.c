// Adds the real machine's samples to a profile.
#include "profile/namer.h"

struct builder {
    struct profile *profile;
    struct namer *namer;
    uint32_t *modules; // the namer's, for each of the measurement's
};

static uint32_t site_of(const struct builder *builder, const struct sampled_frame *frame) {
    return namer_site(builder->namer, builder->modules[frame->module], frame->offset);
}

static void add_stack(const struct builder *builder, const struct sampled_stack *stack,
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

static void add_event(const struct builder *builder, const struct sampled_event *event) {
    struct profile *profile = builder->profile;
    unsigned quantity = QUANTITY_FIRST_SAMPLED + (unsigned)profile->sampled.count;
    vector_push(&profile->sampled, string_format("samples.%s", event->name));
    profile->has[quantity] = true;
    bool with_callers = false;
    const struct sampled_stack *stacks = event->stacks.items;
    for (size_t i = 0; i < event->stacks.count; i++)
        with_callers |= stacks[i].depth > 1;
    for (size_t i = 0; i < event->stacks.count; i++)
        if (stacks[i].depth > 0)
            add_stack(builder, &stacks[i], quantity, with_callers);
}

void profile_add_samples(struct profile *profile, const struct measurement *measurement,
                         const struct naming *naming) {
    if (measurement->sampled.count == 0)
        return;
    struct builder builder = {profile, namer_new(profile, naming),
                              memory_new(measurement->modules.count, sizeof(uint32_t))};
    for (size_t i = 0; i < measurement->modules.count; i++)
        builder.modules[i] = namer_code(builder.namer, measurement->modules.items[i]);
    for (size_t i = 0; i < measurement->sampled.count; i++)
        if (profile->sampled.count < MAX_SAMPLED_EVENTS)
            add_event(&builder, &measurement->sampled.items[i]);
    free(builder.modules);
    namer_delete(builder.namer);
}
