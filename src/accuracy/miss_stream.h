// Simulates a program, and gives a sampler each miss at the place where a sample of it would land.
#pragma once

#include "accuracy/ranking.h"
#include "driver/simulate.h"

struct miss_stream_options {
    enum metric metric; // one of misses
    uint32_t skid;      // a sample lands this many instructions later, in the same thread
};

// Fills `simulation` as simulate() does, and the places of `truth`, whose functions are to be the
// profile's. The sampler is not ended.
bool miss_stream_play(const struct simulation_request *request, struct miss_stream_options options,
                      struct miss_sampler *sampler, struct simulation *simulation,
                      struct truth *truth, struct error *error);
