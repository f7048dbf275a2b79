// Runs build/cachecheck, or any other program, as a user would, and keeps what it printed.
#pragma once

#include "support/test.h"

#define CACHECHECK BUILD_DIR "/cachecheck"

// The strings last until the test program ends.
struct run {
    int status; // or 128 plus the signal
    const char *out, *err;
};

// Standard input is empty.
#define cachecheck(...) run_program((const char *[]){(CACHECHECK), __VA_ARGS__, NULL})
struct run run_program(const char *const *argv);
// A line for sh, in which $CACHECHECK is set.
struct run run_shell(const char *format, ...) __attribute__((format(printf, 1, 2)));

#define assert_status(run, expected)                                                               \
    ((run).status == (expected)                                                                    \
         ? (void)0                                                                                 \
         : fail_because("status %d, not %d:\n%s%s", (run).status, expected, (run).out, (run).err))

// A path in a folder that is removed when the test program ends.
const char *scratch_path(const char *name);
// Writes a file there and gives its path.
const char *scratch_file(const char *name, const char *content);
// The string lasts until the test program ends.
const char *file_content(const char *path);

void assert_fits_80_columns(const char *text);
bool is_installed(const char *program);
// For a test that traces more instructions than can be stepped: skips it where it would have to.
void need_translator(void);
// For one that times loads.
void need_timing(void);
// Whether the simulator compiles hot blocks on this architecture.
bool has_compiler(void);
// For one that runs a program of tests/programs/x86_64/.
void need_x86_64_programs(void);
