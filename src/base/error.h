// The one error convention. A function that can fail takes a `struct error *` last and returns
// false or NULL after filling it in. The message says what went wrong and what to do about it; it
// starts in lower case and has no final newline. Only cli/ prints it.
#pragma once

#include <stdbool.h>

enum error_kind {
    ERROR_OWN,        // bad usage, bad input, or a failure of cachecheck itself
    ERROR_LIMIT,      // a failure of cachecheck under a limit that ulimit set
    ERROR_CANNOT_RUN, // the user's program exists but cannot be run
    ERROR_NOT_FOUND,  // the user's program does not exist
};

struct error {
    enum error_kind kind;
    char message[1024];
};

// Each of these is false, so that a caller can write `return error_set(...)`. They are macros so
// that the compiler and the analyser know it too.
#define error_set(...) (error_format(__VA_ARGS__), error_false())
// Also appends ": " and the text of errno, with any limit that explains it.
#define error_set_errno(...) (error_format_errno(__VA_ARGS__), error_false())
// Puts a place, such as "FILE:LINE", and ": " before the message that is there.
#define error_prefix(...) (error_format_prefix(__VA_ARGS__), error_false())

static inline bool error_false(void) {
    return false;
}

void error_format(struct error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void error_format_errno(struct error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void error_format_prefix(struct error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
