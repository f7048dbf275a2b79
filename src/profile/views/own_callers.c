#include "profile/views/own_callers.h"

#include <string.h>

struct own_line *own_lines_of_frames(const struct profile *profile) {
    const struct profile_frame *frames = profile->frames.items;
    const struct profile_site *sites = profile->sites.items;
    struct own_line *lines = memory_new(profile->frames.count, sizeof *lines);
    for (size_t i = 1; i < profile->frames.count; i++) {
        uint32_t parent = frames[i].parent;
        if (!parent)
            continue;
        lines[i] = profile_own_line(profile, &sites[frames[parent].site]);
        if (!lines[i].file)
            lines[i] = lines[parent];
        else if (!lines[i].library)
            lines[i].library = profile_function_of(profile, &sites[frames[i].site])->name;
    }
    return lines;
}

static void find_sole_callers(struct own_callers *callers, const struct profile *profile) {
    for (uint32_t i = 1; i < profile->frames.count; i++) {
        const struct profile_frame *frame = &profile->frames.items[i];
        struct called_function *called =
            &callers->of_function[profile->sites.items[frame->site].function];
        struct own_line line = callers->of_frame[i], other = callers->of_frame[called->frame];
        if (frame->tally && !called->frame)
            *called = (struct called_function){line.file ? CHARGE_CALLER : CHARGE_SITES, i};
        else if (frame->tally && (line.file != other.file || line.line != other.line))
            called->charge = CHARGE_FRAMES;
    }
}

// Frames can replace sites only if they hold the same counts. Samples may have come without stacks.
static void check_frames(struct own_callers *callers, const struct profile *profile) {
    struct function_sums {
        struct counts of_sites, of_frames;
    } **sums = memory_new(profile->functions.count, sizeof(void *));
    vector_each (site, &profile->sites) {
        struct called_function *called = &callers->of_function[site->function];
        if (called->charge == CHARGE_FRAMES && profile_own_line(profile, site).file)
            called->charge = CHARGE_SITES;
        if (called->charge != CHARGE_FRAMES)
            continue;
        if (!sums[site->function])
            sums[site->function] = memory_new(1, sizeof **sums);
        tally_add_to(&profile->tallies, site->tally, &sums[site->function]->of_sites);
    }
    for (size_t i = 1; i < profile->frames.count; i++) {
        const struct profile_frame *frame = &profile->frames.items[i];
        struct function_sums *sum = sums[profile->sites.items[frame->site].function];
        if (sum)
            tally_add_to(&profile->tallies, frame->tally, &sum->of_frames);
    }
    for (size_t i = 0; i < profile->functions.count; i++) {
        if (sums[i] && memcmp(&sums[i]->of_sites, &sums[i]->of_frames, sizeof(struct counts)) != 0)
            callers->of_function[i].charge = CHARGE_SITES;
        free(sums[i]);
    }
    free(sums);
}

struct own_callers own_callers_of(const struct profile *profile) {
    if (profile->frames.count <= 1)
        return (struct own_callers){0};
    struct own_callers callers = {
        own_lines_of_frames(profile),
        memory_new(profile->functions.count, sizeof *callers.of_function)};
    find_sole_callers(&callers, profile);
    check_frames(&callers, profile);
    return callers;
}

void own_callers_free(struct own_callers *callers) {
    free(callers->of_frame);
    free(callers->of_function);
}
