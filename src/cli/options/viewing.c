#include "cli/options/viewing.h"

#include "base/peek.h"
#include "cli/terminal/message.h"
#include "counters/import/perf_script_reader.h"
#include "counters/measurement/measurement_json.h"
#include "profile/script/samples.h"

#include <string.h>

enum {
    KEY_BY = 256,
    KEY_SORT,
    KEY_OWN,
    KEY_TOP
};

static size_t parse_top(const char *text) {
    uint64_t count = 0;
    struct error error;
    if (strcasecmp(text, "all") != 0 && !number_parse_size(text, &count, &error))
        refuse("--top cannot be '%s'; give a number of rows, or 'all'", text);
    return count ? count : SIZE_MAX;
}

static error_t parse(int key, char *argument, struct argp_state *state) {
    struct view_options *options = state->input;
    switch (key) {
    case KEY_BY:
        options->key = (enum view_key)option_choice("--by", argument, view_key_names);
        options->has_key = true;
        return 0;
    case KEY_SORT:
        options->sort = argument;
        return 0;
    case KEY_OWN:
        if (options->own_count == COUNT_OF(options->own))
            refuse("--own can be given %zu times at most", COUNT_OF(options->own));
        options->own[options->own_count++] = argument;
        return 0;
    case KEY_TOP:
        options->top = parse_top(argument);
        options->has_top = true;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_option view_options[] = {
    {"by", KEY_BY, "KEY", 0,
     "function, inlined, line, own-line, instruction, data, allocation, field or thread", 0},
    {"sort", KEY_SORT, "METRIC", 0, "The metric to rank by; time.ns or else l1d.misses by default",
     0},
    {"own", KEY_OWN, "PATH", 0, "Your own sources are in this file or folder; may repeat", 0},
    {"top", KEY_TOP, "N|all", 0, "How many rows to show", 0},
    {0},
};
const struct argp view_argp = {.options = view_options, .parser = parse};

static struct saved saved_from(const char *path, json_t *result, struct error *error) {
    struct saved saved = {.path = path, .result = result};
    if (!result || !(saved.profile = result_profile(result, path, error)))
        exit(fail(error));
    json_object_del(saved.result, "profile");
    saved.command = result_command(saved.result);
    saved.complete = !json_is_false(json_object_get(saved.result, "complete"));
    return saved;
}

struct saved saved_load(const char *path) {
    struct error error;
    return saved_from(path, result_load(path, &error), &error);
}

void print_script_notes(const struct script_notes *notes) {
    vector_each (note, &notes->all)
        notice("%s", *note);
}

static struct saved import_script(FILE *file, const char *path, const char *wanted) {
    struct perf_script script;
    struct error error;
    if (!perf_script_read(file, path, &script, &error)) {
        perf_script_free(&script);
        exit(fail(&error));
    }
    struct script_notes notes = {0};
    struct saved saved = {path, json_object(), profile_from_script(&script, wanted, &notes),
                          string_copy(*script.command ? script.command : path), true};
    json_object_set_new(saved.result, "measured", measurement_to_json(&script.measurement));
    print_script_notes(&notes);
    script_notes_free(&notes);
    perf_script_free(&script);
    return saved;
}

static struct saved read_result(const struct peeked *input, const char *path) {
    struct error error;
    json_t *result = result_read(input->file, path, &error);
    if (!result && !strchr(input->head, '{'))
        refuse("%s; nor has it samples of 'perf script'", error.message);
    return saved_from(path, result, &error);
}

struct saved saved_load_or_import(const char *path, const struct view_options *options) {
    struct peeked input;
    struct error error;
    if (!peek_open(&input, path, &error))
        exit(fail(&error));
    struct saved saved = perf_script_detect(input.head)
                             ? import_script(input.file, path, options->sort)
                             : read_result(&input, path);
    peek_close(&input);
    return saved;
}

unsigned saved_quantity(const struct saved *saved, const struct view_options *options) {
    const struct profile *profile = saved->profile;
    unsigned quantity = profile_main_quantity(profile);
    struct error error;
    if (options->sort && !profile_quantity_find(profile, options->sort, &quantity, &error))
        refuse("%s: %s", saved->path, error.message);
    if (options->has_key && !view_check(profile, options->key, quantity, &error))
        refuse("%s: %s", saved->path, error.message);
    return quantity;
}

void saved_choose_own(const struct saved *saved, const struct view_options *options) {
    struct error error;
    if (!profile_choose_own(saved->profile, options->own, options->own_count, &error))
        refuse("%s: %s", saved->path, error.message);
}

void saved_free(struct saved *saved) {
    json_decref(saved->result);
    profile_delete(saved->profile);
    free(saved->command);
}
