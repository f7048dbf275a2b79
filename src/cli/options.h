// Groups of options that several commands share, for command_parse. Each `values` starts as {0}.
#pragma once

#include "cli/command.h"

// -o FILE and -q. A file that cannot be written is refused while the options are parsed.
struct output_options {
    const char *path;
    bool quiet;
};
extern const struct argp output_argp;
