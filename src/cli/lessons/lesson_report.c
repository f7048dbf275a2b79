#include "cli/lessons/lesson_report.h"

#include "base/text.h"
#include "cli/options/measuring.h"
#include "cli/terminal/message.h"
#include "cli/terminal/table.h"
#include "counters/host/host.h"
#include "counters/measurement/json_fields.h"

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

static bool any_estimated(const struct lesson_plan *plan) {
    vector_each (each, &plan->cases)
        if (!isnan(each->estimated))
            return true;
    return false;
}

static bool counts(const struct lesson_plan *plan, enum metric metric) {
    vector_each (each, &plan->cases)
        if (each->metric == metric)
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

static void print_counts(FILE *out, const struct lesson_report *report) {
    const struct lesson *lesson = report->lesson;
    struct table table = {0};
    char rate[32];
    snprintf(rate, sizeof rate, "per %s", lesson->step);
    add_case_columns(&table, lesson);
    const char *const titles[] = {lesson->steps, "rounds", "predicted", "simulated", rate};
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        table_column(&table, titles[i], COLUMN_NUMBER);
    const char *said = "";
    vector_each (each, &report->plan.cases) {
        add_case(&table, lesson, each);
        table_count(&table, each->steps);
        table_count(&table, each->rounds);
        table_count(&table, (uint64_t)llround(each->predicted));
        table_text(&table, each->has_simulated ? text_count(each->simulated).text : "-");
        add_value(&table, 3, lesson_case_rate(each));
        if (each->problem && strcmp(each->problem, said) != 0)
            table_note(&table, "%s", said = each->problem);
    }
    putc('\n', out);
    paragraph(out, "", "%s in all rounds, from a cold start; %s in each round", lesson->counted,
              lesson->steps);
    table_print(&table, out);
}

static void print_working(FILE *out, const struct lesson_report *report) {
    const struct lesson *lesson = report->lesson;
    const struct lesson_case *each = &report->plan.cases.items[report->plan.worked];
    putc('\n', out);
    paragraph(out, "Worked row: ", "%s%s%s %s. %s", each->series, *each->series ? ", " : "",
              lesson->x_title, x_text(lesson, each).text, report->plan.working);
    if (each->rounds > 1)
        paragraph(out, "    In all: ", "%s + %s x %s = %s", FIGURE(each->first),
                  FIGURE(each->rounds - 1), FIGURE(each->later), FIGURE(each->predicted));
}

// Why the simulated count is not the predicted one, or NULL.
static const char *difference_of(const struct lesson_case *each) {
    if (!each->has_simulated || each->simulated == (uint64_t)llround(each->predicted))
        return NULL;
    if (lesson_case_agrees(each))
        return "The few extra in the simulation come from the stack and the code, which the "
               "formula "
               "leaves out: the function saves and restores registers, and reads its return "
               "address.";
    return each->inexact
               ?: "Where the counts are far apart, one of the formula's assumptions does not "
                  "hold. Unless a row says otherwise, those are LRU, write-allocate, no "
                  "prefetcher, no victim cache, and the program as it was written.";
}

static void print_differences(FILE *out, const struct lesson_plan *plan) {
    vector_each (each, &plan->cases) {
        const char *reason = difference_of(each);
        for (const struct lesson_case *earlier = plan->cases.items; earlier < each; earlier++)
            if (difference_of(earlier) == reason)
                reason = NULL;
        if (reason) {
            putc('\n', out);
            paragraph(out, "", "%s", reason);
        }
    }
}

static void add_timed(struct table *table, const struct lesson_case *each) {
    add_value(table, 2, each->timed.value);
    if (isnan(each->timed.value))
        table_text(table, "-");
    else
        table_format(table, "%.2f to %.2f", each->timed.low, each->timed.high);
}

static void print_measurements(FILE *out, const struct lesson_report *report) {
    const struct lesson *lesson = report->lesson;
    bool counted = any_counted(&report->plan), timed = lesson_has_timed(report), noisy = false;
    bool estimated = any_estimated(&report->plan);
    struct table table = {0};
    add_case_columns(&table, lesson);
    table_column(&table, "simulated", COLUMN_NUMBER);
    if (counted)
        table_column(&table, "counter", COLUMN_NUMBER);
    if (timed) {
        table_column(&table, "timed", COLUMN_NUMBER);
        table_column(&table, "95% interval", COLUMN_NUMBER);
    }
    if (estimated)
        table_column(&table, "estimated ns", COLUMN_NUMBER);
    if (report->measured)
        table_column(&table, counted && timed ? "ns" : "measured ns", COLUMN_NUMBER);
    table_column(&table, "", COLUMN_WORD);
    vector_each (each, &report->plan.cases) {
        if (!each->measurable)
            continue;
        add_case(&table, lesson, each);
        add_value(&table, 2, lesson_case_rate(each));
        if (counted)
            add_value(&table, 2, each->counted.value);
        if (timed)
            add_timed(&table, each);
        if (estimated)
            add_value(&table, 2, each->estimated);
        if (report->measured)
            add_value(&table, 2, each->nanoseconds.value);
        table_text(&table, each->noisy ? "*" : "");
        noisy |= each->noisy;
    }
    if (noisy)
        table_note(&table, "* met other work on the core, which can add misses");
    fprintf(out, "\n%s%s per %s, in the model%s\n", lesson->counted,
            lesson->estimates_time ? " and time" : "", lesson->step,
            report->measured ? " and on this computer" : "");
    table_print(&table, out);
}

static void print_method(FILE *out, const struct lesson_report *report) {
    const struct lesson *lesson = report->lesson;
    bool timed = lesson_has_timed(report);
    struct machine host;
    host_machine(&host, &(struct host_assumptions){""});
    uint64_t real = host.caches[LEVEL_L1D].size;
    putc('\n', out);
    paragraph(out, "",
              "Measured is for one %s on this computer, over so many rounds that compulsory misses "
              "vanish.%s",
              lesson->step,
              any_counted(&report->plan) || timed
                  ? ""
                  : " No counter counted these events, so only time is measured.");
    if (real != report->plan.size && !counts(&report->plan, METRIC_TLB(LEVEL_DTLB, TLB_MISSES)))
        paragraph(out, "",
                  "The cases were sized for an L1 of %s, and this computer's has %s, so its times "
                  "may turn elsewhere.",
                  number_format_size(report->plan.size).text, number_format_size(real).text);
    if (timed)
        print_timing_remark(out, &report->plan.machine);
    else if (report->timed && lesson->untimed)
        paragraph(out, "", "%s", lesson->untimed);
}

static void print_estimate_remark(FILE *out, const struct lesson_report *report) {
    const struct lesson_plan *plan = &report->plan;
    if (!any_estimated(plan) && !*report->unestimated.message)
        return;
    putc('\n', out);
    if (any_estimated(plan))
        paragraph(out, "",
                  "Estimated is not measured: it is what the time model gives for one %s on the "
                  "machine '%s', from a cold start. The two are far apart if that machine is not "
                  "like this computer, or if this computer's L3 holds much of the array.",
                  report->lesson->step, plan->machine.name);
    else
        paragraph(out, "", "No time is estimated: %s.", report->unestimated.message);
}

static void print_toy_remark(FILE *out) {
    putc('\n', out);
    paragraph(
        out, "",
        "This is a toy machine, so only the arrays are simulated, as on a blackboard: not the "
        "stack or the code. Nothing is measured, since cases this small would all fit in "
        "this computer's own caches and TLBs.");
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
            if (machine->tlbs[level].entries)
                fprintf(out, "  %-5s  %u entries, in sets of %u\n", tlb_level_names[level],
                        machine->tlbs[level].entries, machine_tlb_ways(&machine->tlbs[level]));
}

void lesson_print_findings(FILE *out, const struct lesson_report *report) {
    const struct lesson *lesson = report->lesson;
    const struct lesson_plan *plan = &report->plan;
    paragraph(out, "", "%s: %s", lesson->name, lesson->summary);
    print_machine(out, plan);
    if (plan->lacking)
        paragraph(out, "  ", "%s", plan->lacking);
    putc('\n', out);
    paragraph(out, "Prediction: ", "%s%s%s", lesson->formula, plan->givens ? " " : "",
              plan->givens ?: "");
    print_counts(out, report);
    if (plan->working)
        print_working(out, report);
    print_differences(out, plan);
    if (plan->toy) {
        print_toy_remark(out);
    } else if (report->measured && lesson->unmeasured) {
        putc('\n', out);
        paragraph(out, "", "%s", lesson->unmeasured);
    } else if (report->measured) {
        print_measurements(out, report);
        print_method(out, report);
    } else if (any_estimated(plan)) {
        print_measurements(out, report);
    }
    print_estimate_remark(out, report);
}

void lesson_write_csv(FILE *out, const void *source) {
    const struct lesson_report *report = source;
    fputs("series,x,metric,steps,predicted,simulated,measured_per_step,measured_low,measured_high,"
          "ns_per_step,ns_low,ns_high,timed_per_step,timed_low,timed_high,rounds",
          out);
    fputs(report->lesson->estimates_time ? ",estimated_ns_per_step\n" : "\n", out);
    vector_each (each, &report->plan.cases) {
        fprintf(out, "%s,%s,%s,%" PRIu64 ",%.0f,", each->series,
                each->x_name ?: chart_format_x(AXIS_LINEAR, each->x).text,
                metric_name(each->metric), lesson_case_steps(each), each->predicted);
        if (each->has_simulated)
            fprintf(out, "%" PRIu64, each->simulated);
        write_estimate_csv(out, each->counted);
        write_estimate_csv(out, each->nanoseconds);
        write_estimate_csv(out, each->timed);
        fprintf(out, ",%" PRIu64, each->rounds);
        if (report->lesson->estimates_time)
            fprintf(out, isnan(each->estimated) ? "," : ",%.6g", each->estimated);
        putc('\n', out);
    }
}

json_t *lesson_as_json(const struct lesson_report *report) {
    json_t *cases = json_array();
    vector_each (each, &report->plan.cases)
        json_array_append_new(
            cases,
            json_pack("{ss so ss sI sI sI so so so so}", "series", each->series, "x",
                      each->x_name ? json_string(each->x_name) : json_integer((json_int_t)each->x),
                      "metric", metric_name(each->metric), "steps",
                      (json_int_t)lesson_case_steps(each), "rounds", (json_int_t)each->rounds,
                      "predicted", llround(each->predicted), "simulated",
                      each->has_simulated ? json_integer((json_int_t)each->simulated) : json_null(),
                      "measured_per_step", estimate_as_json(each->counted), "ns_per_step",
                      estimate_as_json(each->nanoseconds), "timed_per_step",
                      estimate_as_json(each->timed)));
    for (size_t i = 0; report->lesson->estimates_time && i < report->plan.cases.count; i++)
        field_set_real(json_array_get(cases, i), "estimated_ns_per_step",
                       report->plan.cases.items[i].estimated);
    return json_pack("{ss so}", "name", report->lesson->name, "cases", cases);
}
