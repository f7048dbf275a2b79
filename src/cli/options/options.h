// Groups of options that several commands share, for command_parse. Each `values` starts as {0}.
#pragma once

#include "cli/options/command.h"

// -o FILE and -q. A file that cannot be written is refused while the options are parsed.
struct output_options {
    const char *path;
    bool quiet;
};
extern const struct argp output_argp;
extern const struct argp quiet_argp; // -q alone: a bool

// The parser of a group of one option without a value, whose key is this or 'q'. It sets a bool.
enum {
    KEY_FLAG = 512
};
error_t parse_flag(int key, char *argument, struct argp_state *state);

// Refuses a file to write that is the one being read. Either may be NULL.
void refuse_replacing(const char *input, const char *kind, const char *output);
