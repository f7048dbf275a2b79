#include "cli/options.h"

#include "base/output.h"
#include "cli/message.h"

#include <stdlib.h>

static error_t parse_output(int key, char *argument, struct argp_state *state) {
    struct output_options *options = state->input;
    struct error error;
    switch (key) {
    case 'o':
        if (!output_check(argument, &error))
            exit(fail(&error));
        options->path = argument;
        return 0;
    case 'q':
        options->quiet = true;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

const struct argp output_argp = {
    .options =
        (const struct argp_option[]){
            {"output", 'o', "FILE", 0, "Save the result in FILE", 0},
            {"quiet", 'q', NULL, 0, "No report and no progress", 0},
            {0},
        },
    .parser = parse_output,
};
