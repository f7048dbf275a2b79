// A command is one file in commands/ that ends in COMMAND(...). Its function parses the options
// with command_parse, does the work and returns the exit status:
//
//     static int run_sim(const struct command *command, int argc, char **argv) {
//         struct output_options output = {0};
//         char **program = command_parse(command, argc, argv, {&output_argp, &output});
//         ...
//     }
//
//     COMMAND(sim, .rank = 20, .run = run_sim, .runs_program = true, .summary = "...", ...);
#pragma once

#include <argp.h>
#include <stdbool.h>

struct command {
    const char *name;
    int rank;                // its place in the list of commands
    const char *summary;     // for that list: at most 66 columns
    const char *operands;    // as in "-- PROGRAM [ARG...]"; one line for each form
    const char *description; // for --help
    const char *examples;    // whole command lines, one to a line
    bool runs_program;       // options end at the first operand, even without "--"
    int (*run)(const struct command *command, int argc, char **argv);
};

#define COMMAND(word, ...)                                                                         \
    static const struct command command_##word = {.name = #word, __VA_ARGS__};                     \
    static const struct command *const listed_##word __attribute__((used, section("commands"))) =  \
        &command_##word

// An argp parser of options, and what it finds as `state->input`. It rejects a bad value with
// refuse(). The keys of long options need to differ only within one group.
struct option_group {
    const struct argp *argp;
    void *values;
};

// Takes any number of option groups and gives the operands, ended by NULL. It exits after --help
// and on bad usage.
#define command_parse(command, argc, argv, ...)                                                    \
    command_parse_groups(command, argc, argv,                                                      \
                         (const struct option_group[]){__VA_ARGS__ __VA_OPT__(, ){0}})
char **command_parse_groups(const struct command *command, int argc, char **argv,
                            const struct option_group *groups);

// Refuses fewer operands than `least` or more than `most`, showing the usage.
void command_expect(const struct command *command, char **operands, int least, int most);
// Refuses an empty list of operands, asking for a program.
void command_expect_program(const struct command *command, char **operands);

// The index of `value` in `choices`, which ends in NULL; letter case is ignored. Refuses any other
// value, listing the choices.
int option_choice(const char *option, const char *value, const char *const *choices);
