#include "cli/options/command.h"

#include "base/memory.h"
#include "cli/terminal/message.h"

#include <string.h>

struct parsing {
    const struct option_group *groups;
    char **operands;
};

static error_t parse_common(int key, char *argument __attribute__((unused)),
                            struct argp_state *state) {
    struct parsing *parsing = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        for (size_t i = 0; parsing->groups[i].argp; i++)
            state->child_inputs[i] = parsing->groups[i].values;
        return 0;
    case ARGP_KEY_ARGS:
        parsing->operands = state->argv + state->next;
        return 0;
    case 'h':
        argp_state_help(state, stdout, ARGP_HELP_STD_HELP);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static char *help_text(const struct command *command) {
    char *text = string_format("%s\vExamples:", command->description);
    for (const char *line = command->examples; *line;) {
        int length = (int)strcspn(line, "\n");
        char *longer = string_format("%s\n  %.*s", text, length, line);
        free(text);
        text = longer;
        line += length + (line[length] == '\n');
    }
    return text;
}

char **command_parse_groups(const struct command *command, int argc, char **argv,
                            const struct option_group *groups) {
    size_t count = 0;
    while (groups[count].argp)
        count++;
    struct argp_child *children = memory_new(count + 1, sizeof *children);
    for (size_t i = 0; i < count; i++)
        children[i].argp = groups[i].argp;

    static const struct argp_option short_help[] = {{.key = 'h', .flags = OPTION_HIDDEN}, {0}};
    char *help = help_text(command);
    struct argp argp = {short_help, parse_common, command->operands, help, children, NULL, NULL};
    struct parsing parsing = {groups, argv + argc};
    static char name[64];
    snprintf(name, sizeof name, "cachecheck %s", command->name);
    argv[0] = name;
    argp_err_exit_status = EXIT_OWN_ERROR;
    if (argp_parse(&argp, argc, argv, command->runs_program ? ARGP_IN_ORDER : 0, NULL, &parsing))
        refuse("cannot read the options; see '%s --help'", name);
    free(help);
    free(children);
    return parsing.operands;
}

void command_expect(const struct command *command, char **operands, int least, int most) {
    int count = 0;
    while (operands[count])
        count++;
    const char *usage = command->operands ? command->operands : "";
    int length = (int)strcspn(usage, "\n");
    if (count < least)
        refuse("an argument is missing; the usage is: cachecheck %s [OPTION...] %.*s",
               command->name, length, usage);
    if (count > most)
        refuse("'%s' is one argument too many; the usage is: cachecheck %s [OPTION...] %.*s",
               operands[most], command->name, length, usage);
}

void command_expect_program(const struct command *command, char **operands) {
    if (!operands[0])
        refuse("name the program to run, as in: %.*s", (int)strcspn(command->examples, "\n"),
               command->examples);
}

int option_choice(const char *option, const char *value, const char *const *choices) {
    char list[256] = "";
    for (int i = 0; choices[i]; i++) {
        if (strcasecmp(value, choices[i]) == 0)
            return i;
        const char *joint = i == 0 ? "" : choices[i + 1] ? ", " : " or ";
        snprintf(list + strlen(list), sizeof list - strlen(list), "%s%s", joint, choices[i]);
    }
    refuse("%s cannot be '%s'; choose %s", option, value, list);
}
