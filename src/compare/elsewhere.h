// How to measure a program on another machine, for `compare`.
#pragma once

#include <stddef.h>

// An indented `perf stat` command for a shell, continued over lines of at most `columns`. It is
// safe to print. The caller frees it.
char *elsewhere_command(char *const *argv, size_t columns);
