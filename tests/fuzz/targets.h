// What "make fuzz" feeds with generated inputs, and inputs_test.c with those kept in inputs/. A
// target may refuse its input. It fails by crashing, by hanging, or through `expect`.
#pragma once

#include "sim/sim.h"

#include <stdio.h>
#include <stdlib.h>

struct fuzz_input {
    const uint8_t *bytes;
    size_t size;
    const char *text; // the same bytes, and then a zero
};

struct fuzz_target {
    const char *name; // of its folder in inputs/
    void (*run)(const struct fuzz_input *input);
};

// The last one has no name.
extern const struct fuzz_target fuzz_targets[];

void fuzz_run(const struct fuzz_target *target, const uint8_t *bytes, size_t size);

void fuzz_text_trace(const struct fuzz_input *input);
void fuzz_native_trace(const struct fuzz_input *input);
void fuzz_records(const struct fuzz_input *input);
void fuzz_keys(const struct fuzz_input *input);
void fuzz_machine_file(const struct fuzz_input *input);
void fuzz_perf_stat(const struct fuzz_input *input);
void fuzz_perf_script(const struct fuzz_input *input);
void fuzz_result(const struct fuzz_input *input);

// For the targets' own use.

#define expect(condition)                                                                          \
    ((condition)                                                                                   \
         ? (void)0                                                                                 \
         : (fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #condition), abort()))

// The path of a file that holds these bytes until the next call.
const char *fuzz_file(const void *bytes, size_t size);
// Where reports go.
FILE *fuzz_nowhere(void);
