// What the files that turn a sim_result into a profile share.
#pragma once

#include "profile/naming/namer.h"

struct allocations;

struct builder {
    struct profile *profile;
    const struct sim_result *result;
    struct namer *namer;
    uint32_t *sites; // the profile's plus one, for each of the model's that counted anything
};

// Each turns an index of the model's into one of the profile's.
uint32_t builder_module(const struct builder *builder, uint32_t module);
uint32_t builder_site(const struct builder *builder, uint32_t site);
uint32_t builder_call_site(const struct builder *builder, const struct stream_site *call);
uint32_t builder_tally(const struct builder *builder, uint32_t counts);

// Divides each site's estimated time among its objects, and each function's among its call stacks.
void builder_divide_time(struct profile *profile);

// Objects, their uses, misses by set and shared lines. Gives the last address of each use, for
// unrolling_undo; the caller frees them, and finishes the allocations.
uint64_t *builder_add_data(const struct builder *builder, struct allocations **allocations);
