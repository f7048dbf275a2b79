// Users' text that means something to gnuplot, to XML or to a terminal.
#include "base/text.h"
#include "support/results.h"

#define C1 "\xc2\x9b"
// Right-to-left override, and the mark that ends it.
#define OVERRIDE "\xe2\x80\xae"
#define END_OVERRIDE "\xe2\x80\xac"

static const char *plotted(const char *options) {
    need_translator();
    if (!is_installed("gnuplot"))
        skip_because("gnuplot is not installed");
    checked_output(run_shell("cd '%s' && \"$CACHECHECK\" sweep -q %s --plot p.svg -- true {k} && "
                             "mv p.svg first.svg && gnuplot p.gp",
                             scratch_path(""), options));
    const char *picture = file_content(scratch_path("first.svg"));
    assert_string_equal(picture, file_content(scratch_path("p.svg")));
    return picture;
}

TEST(a_percent_sign_in_a_tic_is_text) {
    const char *picture = plotted("--vary 'k=10%,a%s,%%'");
    assert_contains(picture, ">10%<");
    assert_contains(picture, ">a%s<");
    assert_contains(picture, ">%%<");
}

TEST(an_svg_stays_xml) {
    const char *const sweeps[] = {"--vary 'k=a]]>b,&#xz'",
                                  "--vary l1d.ways=4,8 --vary 'k=a]]>b,&#xz'"};
    for (size_t i = 0; i < COUNT_OF(sweeps); i++) {
        const char *picture = plotted(sweeps[i]);
        assert_contains(picture, "a]]&#x3e;b<");
        assert_contains(picture, "&#x26;#xz<");
        assert_null(strstr(picture, "]]>"));
    }
}

TEST(a_long_tic_is_cut_between_characters) {
    const char *picture = plotted("--vary k=b,ééééééééééééééééééééééééééééééééééééééééz");
    assert_contains(picture, "é..é");
    assert_contains(picture, "éz<");
}

TEST(bidirectional_controls_are_spelled_out_but_not_the_letters_that_they_order) {
    char *printable = text_printable("a" C1 OVERRIDE "א" END_OVERRIDE "\xe2\x80\x8f\xd8\x9c");
    assert_string_equal(printable,
                        "a\\xc2\\x9b\\xe2\\x80\\xaeא\\xe2\\x80\\xac\\xe2\\x80\\x8f\\xd8\\x9c");
    free(printable);
}

static void assert_escaped(const char *text) {
    assert_contains(text, "odd");
    assert_null(strstr(text, C1));
    assert_null(strstr(text, "\xe2\x80"));
}

TEST(no_output_has_a_raw_control) {
    need_translator();
    const char *name = "odd" C1 OVERRIDE "name" END_OVERRIDE;
    checked_output(run_shell("cd '%s' && objcopy --redefine-sym 'multiply=%s' %s '%s'",
                             scratch_path(""), name, TEST_PROGRAM("naming/inlining"), name));
    const char *path = scratch_path("r.json");
    struct run run = cachecheck("sim", "-g", "--why", "--in", name, "-o", path, scratch_path(name));
    assert_status(run, 0);
    assert_escaped(run.err);
    assert_escaped(file_content(path));
    const char *const formats[] = {"text", "csv", "html", "callgrind", "folded", "gecko"};
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        assert_escaped(report_of("--sort=instructions", "--format", formats[i], path));
    assert_escaped(report_of("--sort=instructions", "--annotate", path));
}
