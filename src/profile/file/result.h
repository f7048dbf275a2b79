// The result file, as a JSON document. docs/formats.md describes it. The parts "measured" and
// "comparison" are set and read by their own code, with json_object_set_new and json_object_get.
#pragma once

#include "profile/profile.h"

#include <jansson.h>

enum {
    RESULT_VERSION = 1,
    RESULT_MOST_BYTES = 512 << 20,
};

// `command` ends with NULL. Release the document with json_decref.
json_t *result_new(char *const *command, struct ending ending, bool complete);
// A `profile` that is not NULL gives the file its "profile", and "simulated" if it has a
// simulation.
bool result_save(json_t *result, const struct profile *profile, const char *path,
                 struct error *error);

// Checks that the file is a result of a version that this release reads. "-" is standard input.
json_t *result_load(const char *path, struct error *error);
// The same, from a file that is open.
json_t *result_read(FILE *file, const char *name, struct error *error);
// Any result has one, though it may be empty. `path` is for messages.
struct profile *result_profile(const json_t *result, const char *path, struct error *error);
// The command line, as one string. The caller frees it.
char *result_command(const json_t *result);

// A JSON string from any bytes: those that are not UTF-8 are spelled \xNN. NULL gives null.
json_t *result_string(const char *text);
json_t *machine_to_json(const struct machine *machine);
// For a part of a result that has times: lists the metrics that are estimates, as "estimated".
void result_mark_estimates(json_t *part);
