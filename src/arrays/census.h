// Where in each data object the loads and stores of one simulation fell, and which missed a level.
// Names and shapes play no part until the run is over.
#pragma once

#include "arrays/histogram.h"
#include "driver/simulate.h"

enum {
    CENSUS_MAX_PAGES = 1 << 16,  // of bins, beyond the first of each object: 64M
    CENSUS_MAX_BLOCKS = 1 << 20, // later ones are left out, unless they are large
    CENSUS_LARGE_BLOCK = 64 << 10,
    CENSUS_OBJECT_BLOCKS = 1 << 16, // of each object: so many small ones, and so many large
};

// A variable, heap block, stack or mapping; or a range of addresses.
struct census_block {
    uint32_t object;
    uint64_t start, size;
    uint64_t offset; // of its first byte in the object's histogram
    uint64_t accesses, misses;
};

struct census_object {
    struct histogram histogram;
    uint64_t end;       // of its last block there
    uint32_t blocks[2]; // small, and large
    bool blocks_left_out;
};

struct census_range {
    uint64_t start, size;
};

struct census_request {
    enum metric metric; // the misses of a cache or a TLB
    const struct census_range *ranges;
    size_t range_count;
};

struct census {
    enum metric metric;
    struct simulation simulation;
    // It has only `objects` and `modules`. SIM_OBJECT_UNKNOWN stands for all addresses, and counts
    // only if there are no objects and no ranges.
    struct sim_result *named;
    VECTOR(struct census_object) objects;
    VECTOR(struct census_block) blocks; // block 0 is all addresses; then come the request's ranges
    size_t range_count;
};

// After a failure there is nothing to free.
bool census_take(const struct simulation_request *simulation, const struct census_request *request,
                 struct census *census, struct error *error);
void census_free(struct census *census);
