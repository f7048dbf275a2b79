#include "cli/options/command.h"
#include "cli/options/options.h"
#include "cli/terminal/message.h"
#include "cli/terminal/table.h"
#include "compare/verdict/judge.h"
#include "counters/diagnosis.h"
#include "counters/host/host.h"
#include "counters/host/probe.h"
#include "plots/gnuplot.h"

// A structure that is exactly full already misses a little, so a probe may be off by one step.
static const double probe_tolerance = 0.125;

static const struct argp_option own_options[] = {
    {"probe", KEY_FLAG, NULL, 0, "Also measure L1's size and ways and the TLB's reach, by timing",
     0},
    {0},
};
static const struct argp own_argp = {.options = own_options, .parser = parse_flag};

static void add_geometry(struct diagnosis *diagnosis, const struct machine *machine,
                         const struct host_assumptions *assumed) {
    char text[256] = "";
    int used = 0;
    for (enum cache_level level = LEVEL_L1D; level < CACHE_LEVELS; level++) {
        const struct machine_cache *cache = &machine->caches[level];
        if (cache->size)
            used += snprintf(text + used, sizeof text - (size_t)used, "%s%s %s %u-way",
                             used ? ", " : "", cache_level_names[level],
                             number_format_size(cache->size).text, machine_cache_ways(cache));
    }
    char *remedy = string_format("assumed: %s; correct it with --set or --machine", assumed->text);
    diagnosis_add(diagnosis, "caches", text, *assumed->text ? remedy : NULL);
    free(remedy);
}

static void print_diagnosis(const struct diagnosis *diagnosis) {
    vector_each (item, &diagnosis->items) {
        char lead[32];
        snprintf(lead, sizeof lead, "%-17s", item->subject);
        paragraph(stdout, lead, "%s", item->state);
        if (item->remedy)
            paragraph(stdout, "                 -> ", "%s", item->remedy);
    }
}

// Whatever shares the core can make a structure look smaller, but nothing makes it look larger.
static void add_probe(struct table *table, const char *name, uint64_t modelled, uint64_t timed) {
    struct estimate measured = {(double)timed, (double)timed, (double)timed};
    enum verdict verdict = judge((double)modelled, measured, probe_tolerance);
    if (verdict == VERDICT_DIVERGES && timed < modelled)
        verdict = VERDICT_INCONCLUSIVE;
    table_text(table, name);
    table_text(table, number_format_size(modelled).text);
    table_text(table, timed ? number_format_size(timed).text : "-");
    table_text(table, verdict_name(verdict));
    if (!timed)
        table_note(table, "the times showed no clear step; try again on a quieter machine");
    else if (verdict == VERDICT_INCONCLUSIVE)
        table_note(table, "a busy sibling thread or other guests can make it look smaller");
    else if (verdict == VERDICT_DIVERGES)
        table_note(table, "to simulate what was timed, add --set %s=%s", name,
                   number_format_size(timed).text);
}

static void print_probes(const struct machine *machine) {
    puts("\nMeasured by chasing pointers (timing), within an eighth");
    fflush(stdout);
    struct probe_result timed = probe_machine();
    struct table table = {0};
    table_column(&table, "", COLUMN_WORD);
    table_column(&table, "model", COLUMN_NUMBER);
    table_column(&table, "measured", COLUMN_NUMBER);
    table_column(&table, "verdict", COLUMN_WORD);
    add_probe(&table, "l1d.size", machine->caches[LEVEL_L1D].size, timed.l1_size);
    add_probe(&table, "l1d.ways", machine_cache_ways(&machine->caches[LEVEL_L1D]), timed.l1_ways);
    add_probe(&table, "dtlb.entries", machine->tlbs[LEVEL_DTLB].entries, timed.tlb_entries);
    table_print(&table, stdout);
    if (timed.tlb_entries)
        printf("So the first-level TLB's reach is %s.\n",
               number_format_size(timed.tlb_entries * machine->page).text);
    putchar('\n');
    paragraph(stdout, "",
              "Chasing pointers cannot tell the replacement policy. It would find L2's size only "
              "within a factor of two, and a "
              "shared L3's not at all, so those are not probed.");
}

static int run_doctor(const struct command *command, int argc, char **argv) {
    bool probe = false;
    command_expect(command, command_parse(command, argc, argv, {&own_argp, &probe}), 0, 0);
    struct machine machine;
    struct host_assumptions assumed;
    host_machine(&machine, &assumed);
    struct diagnosis diagnosis = diagnose_machine();
    bool can_plot = gnuplot_is_installed();
    diagnosis_add(&diagnosis, "gnuplot",
                  can_plot ? "installed" : "missing: plots are left as scripts",
                  can_plot ? NULL : "run 'sudo apt install gnuplot-nox'");
    add_geometry(&diagnosis, &machine, &assumed);
    print_diagnosis(&diagnosis);
    diagnosis_free(&diagnosis);
    if (probe)
        print_probes(&machine);
    return 0;
}

COMMAND(doctor, .rank = 120, .run = run_doctor,
        .summary = "Say what this machine can measure, and how to get more", .operands = "",
        .description =
            "Checks the counters, ptrace and the settings that disturb measurements, and "
            "gives a remedy for each problem. It changes nothing.",
        .examples = "cachecheck doctor\ncachecheck doctor --probe");
