#include "cli/lessons/lesson_report.h"

#include "base/text.h"
#include "cli/options/measuring.h"
#include "cli/terminal/message.h"
#include "cli/terminal/table.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static struct numeral x_text(const struct lesson *lesson, const struct lesson_case *each) {
    struct numeral text = chart_format_x(lesson->axis, each->x);
    if (each->x_name)
        snprintf(text.text, sizeof text.text, "%s", each->x_name);
    return text;
}

static bool any_counted(const struct lesson_plan *plan) {
    vector_each (each, &plan->cases)
        if (!isnan(each->counted.value))
            return true;
    return false;
}

bool lesson_has_timed(const struct lesson_report *report) {
    vector_each (each, &report->plan.cases)
        if (!isnan(each->timed.value))
            return true;
    return false;
}

static void add_value(struct table *table, int decimals, double value) {
    if (isnan(value))
        table_text(table, "-");
    else
        table_format(table, "%.*f", decimals, value);
}

static void add_case_columns(struct table *table, const struct lesson *lesson) {
    if (lesson->series_title)
        table_column(table, lesson->series_title, COLUMN_NAME);
    table_column(table, lesson->x_title, COLUMN_NUMBER);
}

static void add_case(struct table *table, const struct lesson *lesson,
                     const struct lesson_case *each) {
    if (lesson->series_title)
        table_text(table, each->series);
    table_text(table, x_text(lesson, each).text);
}

static void add_row(struct table *table, const struct lesson_report *report,
                    const struct lesson_case *each) {
    add_case(table, report->lesson, each);
    table_count(table, (uint64_t)llround(each->predicted));
    table_text(table, each->has_simulated ? text_count(each->simulated).text : "-");
    add_value(table, 3, lesson_case_rate(each));
    if (any_counted(&report->plan))
        add_value(table, 3, each->counted.value);
    if (report->measured)
        add_value(table, 2, each->nanoseconds.value);
}

static void print_table(FILE *out, const struct lesson_report *report) {
    const struct lesson *lesson = report->lesson;
    struct table table = {0};
    char rate[32];
    snprintf(rate, sizeof rate, "per %s", lesson->step);
    add_case_columns(&table, lesson);
    table_column(&table, "predicted", COLUMN_NUMBER);
    table_column(&table, "simulated", COLUMN_NUMBER);
    table_column(&table, rate, COLUMN_NUMBER);
    if (any_counted(&report->plan))
        table_column(&table, "measured", COLUMN_NUMBER);
    if (report->measured)
        table_column(&table, "measured ns", COLUMN_NUMBER);
    const char *said = "";
    vector_each (each, &report->plan.cases) {
        add_row(&table, report, each);
        if (each->problem && strcmp(each->problem, said) != 0)
            table_note(&table, "%s", said = each->problem);
    }
    table_print(&table, out);
}

static void print_timed_table(FILE *out, const struct lesson_report *report) {
    const struct lesson *lesson = report->lesson;
    bool counted = any_counted(&report->plan);
    struct table table = {0};
    add_case_columns(&table, lesson);
    table_column(&table, "simulated", COLUMN_NUMBER);
    if (counted)
        table_column(&table, "counter", COLUMN_NUMBER);
    table_column(&table, "timed", COLUMN_NUMBER);
    table_column(&table, "95% interval", COLUMN_NUMBER);
    table_column(&table, "", COLUMN_WORD);
    bool noisy = false;
    vector_each (each, &report->plan.cases) {
        if (isnan(each->timed.value))
            continue;
        add_case(&table, lesson, each);
        add_value(&table, 2, lesson_case_rate(each));
        if (counted)
            add_value(&table, 2, each->counted.value);
        add_value(&table, 2, each->timed.value);
        table_format(&table, "%.2f to %.2f", each->timed.low, each->timed.high);
        table_text(&table, each->noisy ? "*" : "");
        noisy |= each->noisy;
    }
    if (noisy)
        table_note(&table, "* met other work on the core, which can add misses");
    fprintf(out, "\n%s per %s, in the model and on this computer\n", lesson->counted, lesson->step);
    table_print(&table, out);
}

static void print_method(FILE *out, const struct lesson_report *report) {
    const struct lesson *lesson = report->lesson;
    bool timed = lesson_has_timed(report);
    putc('\n', out);
    paragraph(out, "", "Measured is for one %s on this computer, over many rounds.%s", lesson->step,
              any_counted(&report->plan) || timed
                  ? ""
                  : " No counter counted these events, so only time is measured.");
    if (timed)
        print_timing_remark(out, &report->plan.machine);
    else if (report->timed && lesson->untimed)
        paragraph(out, "", "%s", lesson->untimed);
}

static bool counts(const struct lesson_plan *plan, enum metric metric) {
    vector_each (each, &plan->cases)
        if (each->metric == metric)
            return true;
    return false;
}

// The levels that a student needs for the formula.
static void print_machine(FILE *out, const struct lesson_plan *plan) {
    const struct machine *machine = &plan->machine;
    paragraph(out, "Machine: ", "%s", machine->name);
    for (enum cache_level level = LEVEL_L1D; level < CACHE_LEVELS; level++) {
        const struct machine_cache *cache = &machine->caches[level];
        if (level == LEVEL_L1D || counts(plan, METRIC_CACHE(level, CACHE_MISSES)))
            fprintf(out, "  %-5s  %s: %u sets x %u ways x %u bytes\n", cache_level_names[level],
                    number_format_size(cache->size).text, machine_cache_sets(cache),
                    machine_cache_ways(cache), cache->line);
    }
    if (counts(plan, METRIC_TLB(LEVEL_DTLB, TLB_MISSES)))
        for (enum tlb_level level = LEVEL_DTLB; level < TLB_LEVELS; level++)
            fprintf(out, "  %-5s  %u entries, in sets of %u\n", tlb_level_names[level],
                    machine->tlbs[level].entries, machine_tlb_ways(&machine->tlbs[level]));
}

void lesson_print_findings(FILE *out, const struct lesson_report *report) {
    const struct lesson *lesson = report->lesson;
    const struct lesson_plan *plan = &report->plan;
    paragraph(out, "", "%s: %s", lesson->name, lesson->summary);
    print_machine(out, plan);
    putc('\n', out);
    paragraph(out, "Prediction: ", "%s", lesson->formula);
    fprintf(out, "\n%s\n", lesson->counted);
    print_table(out, report);
    if (lesson_has_timed(report))
        print_timed_table(out, report);
    if (report->measured)
        print_method(out, report);
}

void lesson_write_csv(FILE *out, const void *source) {
    const struct lesson_report *report = source;
    fputs("series,x,metric,steps,predicted,simulated,measured_per_step,measured_low,measured_high,"
          "ns_per_step,ns_low,ns_high,timed_per_step,timed_low,timed_high\n",
          out);
    vector_each (each, &report->plan.cases) {
        fprintf(out, "%s,%s,%s,%" PRIu64 ",%.0f,", each->series,
                each->x_name ?: chart_format_x(AXIS_LINEAR, each->x).text,
                metric_name(each->metric), lesson_case_steps(each), each->predicted);
        if (each->has_simulated)
            fprintf(out, "%" PRIu64, each->simulated);
        write_estimate_csv(out, each->counted);
        write_estimate_csv(out, each->nanoseconds);
        write_estimate_csv(out, each->timed);
        putc('\n', out);
    }
}

json_t *lesson_as_json(const struct lesson_report *report) {
    json_t *cases = json_array();
    vector_each (each, &report->plan.cases)
        json_array_append_new(
            cases,
            json_pack("{ss so ss sI sI so so so so}", "series", each->series, "x",
                      each->x_name ? json_string(each->x_name) : json_integer((json_int_t)each->x),
                      "metric", metric_name(each->metric), "steps",
                      (json_int_t)lesson_case_steps(each), "predicted", llround(each->predicted),
                      "simulated",
                      each->has_simulated ? json_integer((json_int_t)each->simulated) : json_null(),
                      "measured_per_step", estimate_as_json(each->counted), "ns_per_step",
                      estimate_as_json(each->nanoseconds), "timed_per_step",
                      estimate_as_json(each->timed)));
    return json_pack("{ss so}", "name", report->lesson->name, "cases", cases);
}
