#include "plots/chart.h"
#include "support/results.h"

#include <math.h>

TEST(the_simulated_machine_s_marks_stay_off_the_measured_panel) {
    if (!gnuplot_is_installed())
        skip_because("gnuplot is not installed");
    const struct estimate unknown = {NAN, NAN, NAN};
    const struct chart_point points[] = {{"", 1, NULL, NAN, 1, unknown, {2, 1, 3}},
                                         {"", 3, NULL, NAN, 2, unknown, {4, 3, 5}}};
    struct chart chart = {"title",
                          "x",
                          "misses",
                          "seconds",
                          .axis = AXIS_LINEAR,
                          .points = points,
                          .point_count = 2,
                          .marks = &(struct chart_mark){2, "edge"},
                          .mark_count = 1};
    struct plot plot;
    struct error error;
    plot_begin(&plot);
    chart_draw(&chart, &plot);
    char *picture = plot_render(&plot, PLOT_SVG, NULL, &error);
    assert_succeeds(picture, &error);
    assert_contains(picture, ">seconds<");
    assert_int_equal(occurrences(picture, ">edge<"), 1);
    free(picture);
    plot_free(&plot);
}
