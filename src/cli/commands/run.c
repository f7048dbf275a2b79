#include "cli/compare/verdicts.h"
#include "cli/options/measuring.h"
#include "cli/options/simulation.h"
#include "cli/profile/summary.h"
#include "cli/terminal/message.h"
#include "cli/terminal/progress.h"
#include "compare/cross_check.h"
#include "compare/elsewhere.h"
#include "compare/verdict/comparison_json.h"
#include "counters/measurement/measurement_json.h"
#include "profile/file/result.h"

#include <string.h>

static bool save(json_t *result, const struct cross_check *check, const char *path,
                 struct error *error) {
    json_object_set_new(result, "measured", measurement_to_json(&check->measurement));
    json_object_set_new(result, "comparison", comparison_to_json(&check->comparison));
    what_if_save(&check->what_if, result);
    return result_save(result, check->simulation.profile, path, error);
}

static void print_executions(const struct cross_check *check) {
    unsigned timed = check->measurement.timed.runs + check->measurement.timed.discarded_runs;
    unsigned native = check->measurement.runs - timed;
    char timed_runs[32] = "";
    if (timed)
        snprintf(timed_runs, sizeof timed_runs, ", %u timed", timed);
    putc('\n', stderr);
    if (!check->measurement.runs)
        paragraph(stderr, "", "The program was run once, traced. Nothing was measured.");
    else
        paragraph(stderr, "",
                  "Checked on this CPU (%s). The program was run %u times: %u traced, %u native%s.",
                  check->measurement.cpu, check->traced_runs + native + timed, check->traced_runs,
                  native, timed_runs);
}

static void print_caveats(const struct cross_check *check, bool has_pmu) {
    if (has_pmu && cpu_host()->family == CPU_UNKNOWN)
        paragraph(stderr, "",
                  "This CPU is unknown, so the generic events are taken at their word.");
    if ((has_pmu || check->measurement.timed.runs) &&
        strcmp(check->simulation.profile->machine.name, "host") != 0)
        paragraph(stderr, "",
                  "The simulated machine is not 'host', so its misses may well differ.");
}

static void print_report(const json_t *result, const struct cross_check *check, char *const *argv) {
    const struct profile *profile = check->simulation.profile;
    bool has_pmu = perf_has_pmu();
    char *command = result_command(result);
    print_opening(stderr, profile, command);
    free(command);
    print_timed_comparison(stderr, &check->comparison, &check->measurement);
    print_totals(stderr, profile);
    // Samples get a section of their own, in which skid is accounted for.
    struct profile simulated = *profile;
    for (unsigned i = 0; i < MAX_SAMPLED_EVENTS; i++)
        simulated.has[QUANTITY_FIRST_SAMPLED + i] = false;
    print_hot_spots(stderr, &simulated);
    print_what_if(stderr, profile, &check->what_if);
    print_executions(check);
    if (check->measurement.runs) {
        print_caveats(check, has_pmu);
        print_sampling(stderr, &check->measurement);
        print_comparison(stderr, &check->comparison);
    }
    if (has_pmu || profile->region || !check->simulation.outcome.complete)
        return;
    char *line = elsewhere_command(argv, TEXT_COLUMNS);
    fprintf(stderr,
            "\nTo check the misses with counters, run this on a machine that has a PMU:\n%s\n",
            line);
    fputs("Then, with the result that -o saves: cachecheck compare RESULT perf.txt\n", stderr);
    free(line);
}

static int run_run(const struct command *command, int argc, char **argv) {
    struct simulation_options options = {0};
    struct output_options output = {0};
    struct cross_check_request request = {0};
    struct figure_options figures = {0};
    char **program = command_parse(
        command, argc, argv, {&machine_argp, &options}, {&tracing_argp, &options},
        {&why_argp, &options}, {&time_argp, &options}, {&what_if_argp, &request.what_if},
        {&measuring_argp, &request.plan}, {&plot_argp, &figures}, {&output_argp, &output});
    options.call_stacks = request.plan.call_graph != CALL_GRAPH_NONE;
    request.simulation = request_from_options(command, &options, &output, program);
    request.progress = output.quiet ? NULL : progress_native;
    keep_to_performance_cores(output.quiet);

    struct cross_check check;
    struct error error;
    if (!cross_check(&request, &check, &error))
        exit(fail(&error));
    progress_clear();
    const struct trace_outcome *outcome = &check.simulation.outcome;
    json_t *result = result_new(program, outcome->ending, outcome->complete);
    bool saved = !output.path || save(result, &check, output.path, &error);
    subject_finish(&request.simulation.subject, outcome);
    if (check.interrupted_by)
        notice("interrupted; the measurements so far are kept");
    else if (check.unmeasured.message[0] && !outcome->interrupted)
        notice("cannot measure: %s", check.unmeasured.message);
    if (check.uncounted.message[0])
        notice("cannot measure with counters: %s", check.uncounted.message);
    if (check.measurement.page_mismatch)
        notice("%s", check.measurement.page_mismatch);
    if (!output.quiet)
        print_report(result, &check, program);

    int status = check.interrupted_by ? 128 + check.interrupted_by : outcome->ending.status;
    if (!deliver_comparison_plot(&check.comparison, &figures, stderr) ||
        check.unmeasured.kind == ERROR_LIMIT)
        status = EXIT_OWN_ERROR;
    json_decref(result);
    cross_check_free(&check);
    vector_free(&request.plan.events.list);
    return saved ? status : fail(&error);
}

COMMAND(run, .rank = 10, .run = run_run, .runs_program = true,
        .summary = "Simulate a program, measure it, and compare the two",
        .operands = "-- PROGRAM [ARG...]",
        .description = "Simulates the caches and TLBs, measures the real machine, and says where "
                       "the two agree. The program is run several times with the same standard "
                       "input, and its output is shown once; anything else that it does, it does "
                       "each time. The report goes to standard error, and the exit status is that "
                       "of the first run.",
        .examples = "cachecheck run -- ./program input.txt\n"
                    "cachecheck run --in multiply -r 10 -o result.json -- ./program\n"
                    "cachecheck run --time --machine calibrated.ini -- ./program\n"
                    "cachecheck run -e L1-dcache-load-misses --plot check.svg -- ./program");
