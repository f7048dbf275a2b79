// For tests that run the workloads through cachecheck and read the result file.
#pragma once

#include "support/tool.h"

#include <jansson.h>

#define WORKLOAD_PATH(name) BUILD_DIR "/workloads/" name

// A simulated total from a result file.
static inline uint64_t saved_total(const char *path, const char *metric) {
    json_int_t count = 0;
    json_t *result = json_load_file(path, 0, NULL);
    assert_int_equal(json_unpack(result, "{s{s{sI}}}", "simulated", "totals", metric, &count), 0);
    json_decref(result);
    return (uint64_t)count;
}
