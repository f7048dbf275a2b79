#include "cli/compare/verdicts.h"
#include "cli/options/options.h"
#include "cli/options/viewing.h"
#include "cli/profile/summary.h"
#include "cli/terminal/message.h"
#include "compare/saved.h"
#include "profile/file/result.h"

#include <string.h>

enum {
    KEY_CPU = 256,
    KEY_STRICT,
};

struct compare_options {
    const struct cpu *cpu;
    bool strict;
};

static error_t parse(int key, char *argument, struct argp_state *state) {
    struct compare_options *options = state->input;
    struct error error;
    if (key == KEY_STRICT)
        options->strict = true;
    else if (key != KEY_CPU)
        return ARGP_ERR_UNKNOWN;
    else if (!(options->cpu = cpu_find(argument, &error)))
        exit(fail(&error));
    return 0;
}

static const struct argp_option own_options[] = {
    {"cpu", KEY_CPU, "NAME", 0, "The CPU that was measured, such as skylake, golden-cove or zen3",
     0},
    {"strict", KEY_STRICT, NULL, 0, "Exit with 1 if a row diverges or nothing was compared", 0},
    {0},
};
static const struct argp own_argp = {.options = own_options, .parser = parse};

static void print_report(const struct saved_comparison *saved) {
    char *command = result_command(saved->result);
    paragraph(stdout, "", "Simulated %.160s on the machine '%s'", *command ? command : "a trace",
              saved->profile->machine.name);
    free(command);
    print_profile_format(stdout, saved->profile);
    if (!saved->cpu && saved->is_script)
        paragraph(stdout, "",
                  "The measured CPU is not named, so the generic events are taken at their word. "
                  "Choose one with --cpu.");
    else if (!saved->cpu)
        paragraph(stdout, "",
                  "The measured CPU is not named, so each known meaning of an event is "
                  "shown. Choose one with --cpu.");
    else if (saved->cpu->family == CPU_UNKNOWN)
        paragraph(stdout, "",
                  "The measured CPU is unknown, so the generic events are taken at their word.");
    else
        paragraph(stdout, "", "Events mean what they count on %s.", saved->cpu->name);
    const char *machine = saved->profile->machine.name;
    bool is_imported =
        saved->is_script || (saved->measurement.events.count &&
                             saved->measurement.events.items->evidence == EVIDENCE_IMPORTED);
    if (saved->cpu && is_imported && strcmp(machine, "host") == 0 && saved->cpu != cpu_host())
        paragraph(
            stdout, "",
            "Misses depend on the caches, so simulate that machine's, with --machine or --set.");
    print_timed_comparison(stdout, &saved->comparison, &saved->measurement);
    print_sampling(stdout, &saved->measurement);
    print_what_if(stdout, saved->profile, &saved->what_if);
    print_saved_comparison(stdout, &saved->comparison);
}

static bool passes(const struct comparison *comparison) {
    return !comparison_count(comparison, VERDICT_DIVERGES) &&
           comparison_count(comparison, VERDICT_AGREES) +
               comparison_count(comparison, VERDICT_EXPLAINED);
}

static int run_compare(const struct command *command, int argc, char **argv) {
    struct compare_options options = {0};
    struct output_options output = {0};
    struct figure_options figures = {0};
    char **paths = command_parse(command, argc, argv, {&own_argp, &options}, {&plot_argp, &figures},
                                 {&output_argp, &output});
    command_expect(command, paths, 2, 2);
    refuse_replacing(paths[1], "measurement", output.path);
    refuse_replacing(paths[1], "measurement", figures.plot);
    struct saved_comparison saved;
    struct error error;
    if (!compare_saved(paths[0], paths[1], options.cpu, &saved, &error) ||
        (output.path && !result_save(saved.result, saved.profile_changed ? saved.profile : NULL,
                                     output.path, &error))) {
        saved_comparison_free(&saved);
        return fail(&error);
    }
    print_script_notes(&saved.notes);
    if (saved.other_command)
        notice("warning: perf measured '%.200s', which is not the command that was simulated",
               saved.other_command);
    if (!output.quiet && !(output.path && strcmp(output.path, "-") == 0))
        print_report(&saved);
    int status = options.strict && !passes(&saved.comparison) ? EXIT_GATE_FAILED : 0;
    if (!deliver_comparison_plot(&saved.comparison, &figures, stdout))
        status = EXIT_OWN_ERROR;
    saved_comparison_free(&saved);
    return status;
}

COMMAND(compare, .rank = 40, .run = run_compare,
        .summary = "Compare a saved simulation with a count, or with perf's output",
        .operands = "SIMULATED MEASURED",
        .description =
            "SIMULATED is a result that 'sim' or 'run' saved. MEASURED is one that "
            "'count' saved, or the output of 'perf stat' from any machine, in any locale "
            "and form; - is standard input. Each event is compared with what it counts "
            "on the measured CPU. The output of 'perf script' is compared by function, line and "
            "data object.",
        .examples = "cachecheck compare simulated.json measured.json\n"
                    "cachecheck compare --cpu zen3 --plot check.svg simulated.json perf.txt");
