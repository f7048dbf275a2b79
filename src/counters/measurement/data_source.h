// The level that served a sampled load.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// These numbers are in users' files.
enum data_source {
    SOURCE_UNKNOWN, // as of every store
    SOURCE_L1,
    SOURCE_FILL_BUFFER, // an earlier miss had asked for the line; the model counts that as a hit
    SOURCE_L2,
    SOURCE_L3, // or another core's cache
    SOURCE_MEMORY,
    SOURCE_COUNT,
};

const char *data_source_name(enum data_source source);

// `word` is the kernel's PERF_SAMPLE_DATA_SRC, which perf script prints as data_src.
bool data_source_is_load(uint64_t word);
enum data_source data_source_decode(uint64_t word);
