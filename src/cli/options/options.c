#include "cli/options/options.h"

#include "base/output.h"
#include "cli/terminal/message.h"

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

error_t parse_flag(int key, char *argument __attribute__((unused)), struct argp_state *state) {
    if (key != KEY_FLAG && key != 'q')
        return ARGP_ERR_UNKNOWN;
    *(bool *)state->input = true;
    return 0;
}

const struct argp quiet_argp = {
    .options =
        (const struct argp_option[]){
            {"quiet", 'q', NULL, 0, "No report on the terminal", 0},
            {0},
        },
    .parser = parse_flag,
};

void refuse_replacing(const char *input, const char *kind, const char *output) {
    if (input && output && output_would_replace(output, input))
        refuse("'%s' is the %s being read; write to another file", output, kind);
}
