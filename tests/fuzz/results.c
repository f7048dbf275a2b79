// Saved results and perf's text, through to every kind of report.
#include "cli/compare/verdicts.h"
#include "cli/profile/diff_table.h"
#include "cli/profile/predictions_table.h"
#include "cli/profile/summary.h"
#include "compare/samples/script_rows.h"
#include "compare/totals/totals.h"
#include "compare/verdict/comparison_json.h"
#include "counters/import/perf_script_reader.h"
#include "counters/import/perf_stat.h"
#include "counters/measurement/measurement_json.h"
#include "fuzz/targets.h"
#include "plots/html/page.h"
#include "profile/export/export.h"
#include "profile/file/result.h"
#include "profile/script/samples.h"
#include "profile/views/call_tree.h"

enum {
    ROWS = 5
};

static void report_measurement(const struct measurement *measurement, struct profile *profile,
                               struct what_if *what_if, const struct cpu *cpu) {
    print_measurement(fuzz_nowhere(), measurement);
    json_decref(measurement_to_json(measurement));
    if (!profile->simulated)
        return;
    struct comparison comparison = {0};
    compare_totals(&(struct sides){profile, what_if, measurement, cpu}, &comparison);
    print_comparison(fuzz_nowhere(), &comparison);
    json_decref(comparison_to_json(&comparison));
    comparison_free(&comparison);
}

void fuzz_perf_stat(const struct fuzz_input *input) {
    static struct profile *profile;
    struct error error;
    if (!profile) {
        json_t *result = result_load(SOURCE_DIR "/tests/profile/samples/version-1.json", &error);
        expect(result && (profile = result_profile(result, "sample", &error)));
        json_decref(result);
    }
    size_t cpu_count;
    const struct cpu *cpus = cpu_list(&cpu_count);
    struct measurement measurement = {0};
    char *command = NULL;
    if (perf_stat_parse(input->text, input->size, "input", &measurement, &command, &error))
        report_measurement(&measurement, profile, &(struct what_if){0},
                           input->size % 2 ? &cpus[input->size / 2 % cpu_count] : NULL);
    measurement_free(&measurement);
    free(command);
}

static void report_by(FILE *out, const struct profile *profile, enum view_key key,
                      unsigned quantity) {
    struct view view;
    view_build(&view, profile, key, quantity);
    print_view(out, &view, ROWS);
    export_csv(out, &view, ROWS);
    view_free(&view);
    if (!profile->simulated || quantity >= METRIC_COUNT)
        return;
    struct diff diff;
    diff_build(&diff, profile, profile, key, quantity);
    print_diff_rows(out, &diff, view_key_names[key], quantity, ROWS);
    diff_free(&diff);
}

static void report_profile(FILE *out, const struct profile *profile, const char *command,
                           unsigned quantity) {
    struct error error;
    (profile->simulated ? print_opening : print_heading)(out, profile, command);
    if (profile->simulated)
        print_totals(out, profile);
    for (enum view_key key = 0; key < VIEW_KEYS; key++)
        if (view_check(profile, key, quantity, &error))
            report_by(out, profile, key, quantity);
    print_annotation(out, profile, quantity, ROWS);
    if (!view_check(profile, VIEW_FUNCTION, quantity, &error))
        return;
    if (profile_has_calls(profile, quantity))
        print_inclusive(out, profile, quantity, ROWS);
    if (view_check(profile, VIEW_DATA, quantity, &error))
        print_access_points(out, profile, VIEW_ALLOCATION, ROWS);
    if (view_check(profile, VIEW_FIELD, quantity, &error))
        print_layouts(out, profile, quantity, ROWS);
    export_callgrind(out, profile, command);
    export_folded(out, profile, quantity);
    export_gecko(out, profile, quantity, command);
}

static void report_result(FILE *out, const json_t *result, struct profile *profile) {
    struct error error;
    struct what_if what_if = {0};
    what_if_load(&what_if, result);
    print_what_if(out, profile, &what_if);
    struct measurement measurement = {0};
    if (measurement_from_json(json_object_get(result, "measured"), &measurement, &error))
        report_measurement(&measurement, profile, &what_if, NULL);
    measurement_free(&measurement);

    char *command = result_command(result);
    unsigned quantity = profile_main_quantity(profile);
    report_profile(out, profile, command, quantity);
    struct comparison comparison = {0};
    const json_t *rows = json_object_get(result, "comparison");
    if (!rows || comparison_from_json(rows, &comparison, &error)) {
        print_timed_comparison(out, &comparison, &(struct measurement){0});
        print_comparison(out, &comparison);
        struct predictions predictions;
        bool has_tries = predictions_load(&predictions, result, &error);
        if (has_tries)
            print_predictions(out, profile, &predictions);
        page_write(out, &(struct page){profile, &comparison, command, true, quantity, ROWS,
                                       has_tries ? &predictions : NULL});
        predictions_free(&predictions);
    }
    comparison_free(&comparison);
    free(command);
}

void fuzz_result(const struct fuzz_input *input) {
    struct error error;
    json_t *result = result_load(fuzz_file(input->bytes, input->size), &error);
    struct profile *profile = result ? result_profile(result, "input", &error) : NULL;
    if (profile)
        report_result(fuzz_nowhere(), result, profile);
    profile_delete(profile);
    json_decref(result);
}

static uint64_t samples_at_sites(const struct profile *profile, unsigned event) {
    uint64_t samples = 0;
    vector_each (site, &profile->sites)
        samples += tally_get(&profile->tallies, site->tally, QUANTITY_FIRST_SAMPLED + event);
    return samples;
}

static struct profile *compare_with_sample(struct perf_script *script, struct script_notes *notes) {
    static json_t *result;
    struct error error;
    result = result ?: result_load(SOURCE_DIR "/tests/profile/samples/version-1.json", &error);
    struct profile *profile = result_profile(result, "sample", &error);
    expect(profile);
    struct comparison comparison = {0};
    compare_script(profile, script, script_likely_cpu(&script->measurement), &comparison, notes);
    print_comparison(fuzz_nowhere(), &comparison);
    comparison_free(&comparison);
    return profile;
}

void fuzz_perf_script(const struct fuzz_input *input) {
    (void)perf_script_detect(input->text);
    for (int beside_simulation = 0; beside_simulation < 2; beside_simulation++) {
        FILE *file = fopen(fuzz_file(input->bytes, input->size), "re");
        expect(file);
        struct perf_script script;
        struct script_notes notes = {0};
        if (perf_script_read(file, "input", &script, &(struct error){0})) {
            struct profile *profile = beside_simulation
                                          ? compare_with_sample(&script, &notes)
                                          : profile_from_script(&script, NULL, &notes);
            for (unsigned i = 0; i < script.measurement.sampled.count; i++)
                expect(samples_at_sites(profile, i) == script.measurement.sampled.items[i].samples);
            report_profile(fuzz_nowhere(), profile, script.command, QUANTITY_FIRST_SAMPLED);
            profile_delete(profile);
        }
        script_notes_free(&notes);
        perf_script_free(&script);
        fclose(file);
    }
}
