// A lesson's counts for each step, with its times beside them.
#include "cli/lessons/lesson_report.h"

#include <string.h>

static bool has_series_of_one_program(const struct lesson_plan *plan) {
    vector_each (each, &plan->cases)
        if (each != plan->cases.items && strcmp(each->arguments, plan->cases.items->arguments) == 0)
            return true;
    return false;
}

// Only one series is then measured, and its name, such as "lru", need not be true of the hardware.
static bool has_series_of_other_machines(const struct lesson_plan *plan) {
    vector_each (each, &plan->cases)
        if (!each->measurable)
            return true;
    return false;
}

// Where nothing could be simulated, the curves are those of the predictions.
static struct chart_point point_of(const struct lesson_case *each, bool any_simulated) {
    double predicted = each->predicted / (double)lesson_case_steps(each);
    return (struct chart_point){any_simulated || *each->series ? each->series : "predicted",
                                each->x,
                                each->x_name,
                                any_simulated ? predicted : NAN,
                                any_simulated ? lesson_case_rate(each) : predicted,
                                each->counted,
                                each->nanoseconds,
                                each->timed,
                                NAN};
}

bool lesson_deliver_chart(const struct lesson_report *report, const struct figure_options *options,
                          FILE *terminal) {
    const struct lesson *lesson = report->lesson;
    VECTOR(struct chart_point) points = {0};
    bool simulated = false;
    vector_each (each, &report->plan.cases)
        simulated |= each->has_simulated;
    vector_each (each, &report->plan.cases)
        vector_push(&points, point_of(each, simulated));
    bool timed = lesson_has_timed(report);
    char counts[80], times[80];
    const char *source = timed ? "" : simulated ? ", simulated" : ", predicted";
    snprintf(counts, sizeof counts, "%s per %s%s", lesson->counted, lesson->step, source);
    snprintf(times, sizeof times, "Nanoseconds per %s, measured", lesson->step);
    struct chart chart = {
        .title = lesson->summary,
        .x_title = lesson->axis_title,
        .y_title = counts,
        .time_title = times,
        .timed_name = has_series_of_other_machines(&report->plan) ? "this computer" : NULL,
        .axis = lesson->axis,
        .has_timed = timed,
        .times_apart = has_series_of_one_program(&report->plan),
        .points = points.items,
        .point_count = points.count,
        .marks = report->plan.marks.items,
        .mark_count = report->plan.marks.count,
    };
    bool delivered = deliver_chart(&chart, options, terminal);
    vector_free(&points);
    return delivered;
}
