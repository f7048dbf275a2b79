// A lesson that has been run, as text, as a chart, as CSV and as a result file.
#pragma once

#include "cli/options/figures.h"
#include "lessons/lesson.h"

struct lesson_report {
    const struct lesson *lesson;
    struct lesson_plan plan;
    bool measured, timed;     // they were asked for
    struct error unestimated; // why a lesson that estimates time does not; or empty
};

// Whether timed loads gave any case a value.
bool lesson_has_timed(const struct lesson_report *report);
// The prediction and the tables.
void lesson_print_findings(FILE *out, const struct lesson_report *report);
bool lesson_deliver_chart(const struct lesson_report *report, const struct figure_options *options,
                          FILE *terminal);
// `source` is the report.
void lesson_write_csv(FILE *out, const void *source);
json_t *lesson_as_json(const struct lesson_report *report);
