// An address, and what the debug data says of it.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// The strings and callers last until the lines are closed.
struct source_line {
    const char *file;    // NULL if the debug data does not say
    const char *inlined; // the innermost function that was inlined here, demangled; or NULL
    unsigned line;
    const struct source_line *caller; // the call that `inlined` stands for; or NULL
};

struct line_query {
    uint64_t address;
    bool of_author; // as for lines_of_author_at
    struct source_line answer;
    const char *lambda; // with `of_author`: the name of the lambda that starts there, or NULL
};
