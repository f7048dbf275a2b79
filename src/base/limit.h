// The limits that ulimit sets, as the causes of failures.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct cause {
    bool is_limit;
    char text[256];
};

// What strerror says, followed by each limit in force that can bring that errno about, as in
// "Too many open files; the limit on open files is 10 (ulimit -n)". It allocates nothing.
struct cause limit_explain(int number);
// The same with other words in place of strerror's.
struct cause limit_explain_as(int number, const char *words);
// The soft limit, or UINT64_MAX if there is none.
uint64_t limit_of(int resource);
