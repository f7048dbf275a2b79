#include "cli/compare/verdicts.h"
#include "cli/options/measuring.h"
#include "cli/options/simulation.h"
#include "cli/profile/summary.h"
#include "cli/terminal/message.h"
#include "profile/file/result.h"

static bool save(json_t *result, const struct profile *profile, const struct what_if *what_if,
                 const char *path, struct error *error) {
    what_if_save(what_if, result);
    return result_save(result, profile, path, error);
}

static void print_report(const json_t *result, const struct profile *profile,
                         const struct what_if *what_if) {
    char *command = result_command(result);
    print_opening(stderr, profile, command);
    print_totals(stderr, profile);
    print_hot_spots(stderr, profile);
    print_what_if(stderr, profile, what_if);
    free(command);
}

// Gives the exit status.
static int simulate_and_report(struct simulation_request *request, struct what_if *what_if,
                               const struct output_options *output) {
    struct simulation simulation;
    struct error error;
    if (!simulate(request, &simulation, &error))
        exit(fail(&error));
    what_if_collect(what_if, &simulation);
    const struct trace_outcome *outcome = &simulation.outcome;
    int status = request->subject.reader ? 0 : outcome->ending.status;
    json_t *result =
        result_new(subject_command(&request->subject), outcome->ending, outcome->complete);
    bool saved = !output->path || save(result, simulation.profile, what_if, output->path, &error);
    subject_finish(&request->subject, outcome);
    if (!output->quiet)
        print_report(result, simulation.profile, what_if);
    json_decref(result);
    simulation_free(&simulation);
    return saved ? status : fail(&error);
}

static int run_sim(const struct command *command, int argc, char **argv) {
    struct simulation_options options = {0};
    struct output_options output = {0};
    bool try_effects = false;
    char **program =
        command_parse(command, argc, argv, {&machine_argp, &options}, {&tracing_argp, &options},
                      {&why_argp, &options}, {&calls_argp, &options}, {&replay_argp, &options},
                      {&what_if_argp, &try_effects}, {&output_argp, &output});
    refuse_replacing(options.trace, "trace", output.path);
    struct simulation_request request = request_from_options(command, &options, &output, program);
    request.totals_only = output.quiet && !output.path;
    // A saved result may be compared on a machine that can count nothing else.
    request.options.page_faults =
        output.path && request.machine.page == 4096 &&
        (!request.subject.reader ||
         trace_reader_format(request.subject.reader) == TRACE_FORMAT_NATIVE);
    struct what_if what_if = {0};
    if (try_effects)
        what_if_request(&what_if, ALL_EFFECTS, &request);
    return simulate_and_report(&request, &what_if, &output);
}

COMMAND(sim, .rank = 20, .run = run_sim, .runs_program = true,
        .summary = "Simulate a program's caches and TLBs, or a trace's",
        .operands = "-- PROGRAM [ARG...]\n--trace FILE",
        .description = "Simulates the caches and TLBs, and says where the misses are. The report "
                       "goes to standard error, and the exit status is the program's.",
        .examples = "cachecheck sim -- ./program input.txt\n"
                    "cachecheck sim --why --in multiply -o result.json -- ./program\n"
                    "cachecheck sim --set l1d.size=4K,l1d.ways=2 --trace yi.trace");
