// What the commands that read saved results share.
#pragma once

#include "cli/command.h"
#include "profile/result.h"
#include "profile/view.h"

// --by, --sort and --top. It starts as {0}.
struct view_options {
    bool has_key, has_top;
    enum view_key key;
    const char *sort;
    size_t top; // SIZE_MAX for all
};
extern const struct argp view_argp;

struct saved {
    const char *path;
    json_t *result; // without its "profile"
    struct profile *profile;
    char *command;
    bool complete;
};

// These refuse what is wrong, and so end the process.
struct saved saved_load(const char *path);
// The quantity to sort by. Checks that the result can be viewed as the options ask.
unsigned saved_quantity(const struct saved *saved, const struct view_options *options);

void saved_free(struct saved *saved);
