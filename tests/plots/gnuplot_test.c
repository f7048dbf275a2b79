#include "base/text.h"
#include "plots/gnuplot.h"
#include "support/tool.h"

#include <unistd.h>

static struct error error;

static void begin_line(struct plot *plot, const char *label) {
    plot_begin(plot);
    fputs("set title ", plot->script);
    text_write_gnuplot(plot->script, label);
    fputs("\nplot data using 1:2:xtic(3) with lines notitle\n", plot->script);
    for (int x = 1; x <= 2; x++) {
        fprintf(plot->data, "%d %d ", x, x * x);
        plot_write_label(plot, label);
        putc('\n', plot->data);
    }
}

static void need_gnuplot(void) {
    if (!gnuplot_is_installed())
        skip_because("gnuplot is not installed");
}

TEST(each_format_is_drawn_and_can_be_drawn_again) {
    need_gnuplot();
    const char *const kinds[][2] = {
        {"a.svg", "<svg"}, {"a.PNG", "PNG"}, {"a.pdf", "%PDF"}, {"a.txt", "squares"}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        struct plot plot;
        begin_line(&plot, "squares");
        const char *path = scratch_path(kinds[i][0]);
        assert_succeeds(plot_save(&plot, path, &error), &error);
        plot_free(&plot);
        assert_contains(file_content(path), kinds[i][1]);
        unlink(path);
        struct run again = run_shell("cd '%s' && gnuplot a.gp", scratch_path(""));
        assert_status(again, 0);
        assert_contains(file_content(path), kinds[i][1]);
    }
}

TEST(a_backquote_stays_text) {
    need_gnuplot();
    struct plot plot;
    begin_line(&plot, "it's `echo $((6*7))`th \"q\" <b> \\ @x\n\377");
    char *picture = plot_render(&plot, PLOT_SVG, NULL, &error);
    assert_succeeds(picture, &error);
    assert_contains(picture, "it's `echo $((6*7))`th");
    assert_null(strstr(picture, "42th"));
    assert_null(strstr(picture, "<b>"));
    free(picture);
    plot_free(&plot);
}

TEST(without_gnuplot_the_script_and_data_are_kept) {
    char *path = string_format("%s", getenv("PATH"));
    setenv("PATH", scratch_path(""), 1);
    struct plot plot;
    begin_line(&plot, "x");
    bool installed = gnuplot_is_installed();
    bool saved = plot_save(&plot, scratch_path("b.svg"), &error);
    plot_free(&plot);
    setenv("PATH", path, 1);
    free(path);
    assert_false(installed || saved);
    assert_contains(error.message, "gnuplot is not installed");
    assert_contains(file_content(scratch_path("b.gp")), "plot data");
    assert_contains(file_content(scratch_path("b.dat")), "2 4 \"x\"");
}

TEST(an_unknown_kind_of_picture_is_refused) {
    assert_false(plot_check(scratch_path("c.jpg"), &error));
    assert_contains(error.message, ".svg");
}

TEST(a_user_s_own_data_file_is_not_replaced_but_an_earlier_plot_s_is) {
    scratch_file("input.dat", "1 2 3\n");
    assert_false(plot_check(scratch_path("input.svg"), &error));
    assert_contains(error.message, "input.dat");
    struct plot plot;
    begin_line(&plot, "x");
    plot_save(&plot, scratch_path("again.svg"), &error);
    plot_free(&plot);
    assert_int_equal(access(scratch_path("again.dat"), F_OK), 0);
    assert_succeeds(plot_check(scratch_path("again.png"), &error), &error);
}
