// What the commands that read saved results share.
#pragma once

#include "cli/options/command.h"
#include "profile/file/result.h"
#include "profile/script/sites.h"
#include "profile/views/view.h"

// --by, --sort, --own and --top. It starts as {0}.
struct view_options {
    bool has_key, has_top;
    enum view_key key;
    const char *sort;
    size_t top; // SIZE_MAX for all
    const char *own[64];
    size_t own_count;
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
// It also takes the output of `perf script`, as a result that has only samples.
struct saved saved_load_or_import(const char *path, const struct view_options *options);
// The quantity to sort by. Checks that the result can be viewed as the options ask.
unsigned saved_quantity(const struct saved *saved, const struct view_options *options);
void saved_choose_own(const struct saved *saved, const struct view_options *options);

void print_script_notes(const struct script_notes *notes);

void saved_free(struct saved *saved);
