#include "cli/lessons/lesson_report.h"
#include "cli/options/measuring.h"
#include "cli/options/simulation.h"
#include "cli/terminal/message.h"
#include "cli/terminal/progress.h"
#include "cli/terminal/table.h"
#include "counters/kernel/interrupt.h"
#include "lessons/experiment.h"
#include "lessons/source.h"
#include "profile/file/result.h"

enum {
    KEY_SOURCE = 256,
    KEY_WORKLOAD,
    KEY_NO_MEASURE,
};

struct lesson_options {
    const char *source_folder;
    struct experiment experiment;
};

static error_t parse(int key, char *argument, struct argp_state *state) {
    struct lesson_options *options = state->input;
    if (key == KEY_SOURCE)
        options->source_folder = argument;
    else if (key == KEY_WORKLOAD)
        options->experiment.program = argument;
    else if (key == KEY_NO_MEASURE)
        options->experiment.measure = false;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp_option own_options[] = {
    {"source", KEY_SOURCE, "FOLDER", 0, "Write the workload's source there, and run nothing", 0},
    {"workload", KEY_WORKLOAD, "PROGRAM", 0, "Run your own build of the workload", 0},
    {"no-measure", KEY_NO_MEASURE, NULL, 0, "Only predict and simulate", 0},
    {0},
};
static const struct argp lesson_argp = {.options = own_options, .parser = parse};

static int list_lessons(void) {
    struct table table = {0};
    table_column(&table, "", COLUMN_WORD);
    table_column(&table, "", COLUMN_NAME);
    for (const struct lesson *const *lesson = lessons; *lesson; lesson++) {
        table_text(&table, (*lesson)->name);
        table_text(&table, (*lesson)->summary);
    }
    table_print(&table, stdout);
    puts("\nRun one with 'cachecheck lesson NAME'.");
    return 0;
}

static int save_source(const struct lesson *lesson, const char *folder) {
    const char *name = lesson->workload.name;
    struct error error;
    if (!workload_save_source(&lesson->workload, folder, &error))
        return fail(&error);
    paragraph(stdout, "", "Wrote %s.c and workload.h to %s. Change them, and then run there:", name,
              folder);
    printf("  cc -g -O1 -pthread -o %s %s.c\n  cachecheck lesson %s --workload ./%s\n", name, name,
           lesson->name, name);
    return 0;
}

static void show_progress(const char *stage, size_t done, size_t total) {
    progress_show("%s case %zu of %zu", stage, done + 1, total);
}

static bool present(const struct lesson_report *report, struct figure_options *figures,
                    bool quiet) {
    figures->plot_on_terminal |= !quiet;
    if (!quiet)
        lesson_print_findings(stdout, report);
    fflush(stdout);
    bool drawn = lesson_deliver_chart(report, figures, stdout);
    if (!quiet) {
        paragraph(stdout, "", "%s", report->lesson->explanation);
        if (lesson_has_timed(report)) {
            putchar('\n');
            paragraph(stdout, "", "%s", report->lesson->on_hardware);
        }
        printf("\nTo read and change the program: cachecheck lesson %s --source .\n",
               report->lesson->name);
    }
    return drawn;
}

// The rest of the lesson does without it.
static void prepare_estimate(struct lesson_report *report, const struct simulation_options *options,
                             bool quiet) {
    struct lesson_plan *plan = &report->plan;
    struct error *reason = &report->unestimated;
    plan->has_timing = plan->toy ? error_set(reason, "a toy machine simulates only the arrays")
                                 : complete_timing(&plan->machine, options, quiet, reason);
    if (!plan->has_timing && quiet)
        notice("no time is estimated: %s", reason->message);
}

static int run_lesson(const struct command *command, int argc, char **argv) {
    struct lesson_options own = {.experiment.measure = true};
    struct simulation_options options = {0};
    struct figure_options figures = {0};
    struct output_options output = {0};
    char **names = command_parse(command, argc, argv, {&lesson_argp, &own},
                                 {&event_argp, &own.experiment.plan}, {&machine_argp, &options},
                                 {&figure_argp, &figures}, {&output_argp, &output});
    command_expect(command, names, own.source_folder || own.experiment.program, 1);
    if (!own.experiment.measure && own.experiment.plan.events.list.count)
        refuse("give either -e or --no-measure, not both");
    if (!names[0])
        return list_lessons();
    struct lesson_report report = {lesson_find(names[0]), .measured = own.experiment.measure,
                                   .timed = experiment_times_loads(&own.experiment)};
    if (!report.lesson)
        refuse("no lesson is called '%s'; 'cachecheck lesson' lists them", names[0]);
    if (own.source_folder)
        return save_source(report.lesson, own.source_folder);

    // What was assumed about a machine concerns its TLBs, which only one lesson is about.
    struct machine machine =
        machine_from_options(&options, output.quiet || report.lesson != lesson_find("tlb"));
    notice_unshown_events(&own.experiment.plan);
    if (own.experiment.measure)
        notice_page_mismatch(&machine);
    struct error error;
    own.experiment.progress = output.quiet ? NULL : show_progress;
    if (!lesson_plan(report.lesson, &machine, &report.plan, &error))
        exit(fail(&error));
    if (report.lesson->estimates_time)
        prepare_estimate(&report, &options, output.quiet);
    if (!experiment_run(&own.experiment, report.lesson, &report.plan, &error))
        exit(fail(&error));
    progress_clear();

    json_t *result = result_new(NULL, (struct ending){0}, !own.experiment.interrupted);
    json_object_set_new(result, "lesson", lesson_as_json(&report));
    bool whole = deliver_result(result, NULL, output.path) && !own.experiment.failed;
    whole &= present(&report, &figures, output.quiet);
    whole &= deliver_csv(&figures, lesson_write_csv, &report);
    vector_each (each, &report.plan.cases)
        if (output.quiet && each->problem)
            notice("%s", each->problem);
    lesson_plan_free(&report.plan);
    vector_free(&own.experiment.plan.events.list);
    return own.experiment.interrupted ? 128 + interrupt_signal() : whole ? 0 : EXIT_OWN_ERROR;
}

COMMAND(lesson, .rank = 65, .run = run_lesson, .summary = "List the lessons, or run one",
        .operands = "[NAME]",
        .description = "A lesson runs a short program in several ways. It prints the counts that "
                       "were predicted on paper beside the simulated and the measured ones, draws "
                       "them, and says why they are so.",
        .examples = "cachecheck lesson rows-vs-columns\n"
                    "cachecheck lesson conflicts --machine generic --plot conflicts.svg\n"
                    "cachecheck lesson miss-classes --set l1d.size=256,l1d.ways=2,l1d.line=16\n"
                    "cachecheck lesson stride --source .");
