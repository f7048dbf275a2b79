// Names of functions for a table, which tell those of one name apart.
#pragma once

#include "profile/profile.h"

struct function_names {
    const struct profile *profile;
    struct namesakes *by_name;
};

struct function_names function_names_of(const struct profile *profile);
void function_names_free(struct function_names *names);

// As in "sum", or where others have the name, "strlen (libc.so.6)" or "helper (parse.c)". It fits
// `room` columns, and the caller frees it.
char *function_names_get(const struct function_names *names, uint32_t function, size_t room);
