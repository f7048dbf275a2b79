#include "base/text.h"
#include "support/test.h"

static void assert_gives(char *made, const char *expected) {
    assert_string_equal(made, expected);
    free(made);
}

static char *written(void (*write)(FILE *, const char *), const char *text) {
    char *result;
    size_t size;
    FILE *out = open_memstream(&result, &size);
    write(out, text);
    fclose(out);
    return result;
}

TEST(controls_and_stray_bytes_are_spelled_out) {
    assert_gives(text_printable("a\033[2J\n\177"), "a\\x1b[2J\\x0a\\x7f");
    assert_gives(text_printable("caf\351 caf\303\251"), "caf\\xe9 caf\303\251");
    assert_gives(text_printable("\302\233"), "\\xc2\\x9b");          // the one-character CSI
    assert_gives(text_printable("\355\240\200"), "\\xed\\xa0\\x80"); // a surrogate
    assert_gives(text_printable("\346\227"), "\\xe6\\x97");          // cut short
}

TEST(any_bytes_come_back_and_fit) {
    uint64_t seed = 1;
    for (int round = 0; round < 2000; round++) {
        char bytes[24] = "";
        for (size_t i = 0; i + 1 < sizeof bytes; i++)
            bytes[i] = (char)(test_random(&seed) % 255 + 1);
        char *printable = text_printable(bytes);
        if (!strstr(bytes, "\\x"))
            assert_gives(text_raw(printable), bytes);
        size_t width = test_random(&seed) % 30;
        char *fitted = text_fit(bytes, width);
        assert_true(text_width(fitted) <= width);
        assert_gives(text_printable(fitted), fitted);
        free(fitted);
        free(printable);
    }
}

TEST(long_text_loses_its_middle) {
    assert_gives(text_fit("abcdefghijkl", 12), "abcdefghijkl");
    assert_gives(text_fit("abcdefghijkl", 8), "abc..jkl");
    assert_int_equal(text_width("日本語"), 6);
}

TEST(numbers_are_grouped) {
    assert_string_equal(text_count(0).text, "0");
    assert_string_equal(text_count(999).text, "999");
    assert_string_equal(text_count(1000).text, "1,000");
    assert_string_equal(text_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
    assert_string_equal(text_percent(1, 8).text, "12.5%");
    assert_string_equal(text_percent(0, 0).text, "-");
}

TEST(each_format_keeps_text_as_text) {
    assert_gives(written(text_write_csv, "main"), "main");
    assert_gives(written(text_write_csv, "f(a, \"b\")"), "\"f(a, \"\"b\"\")\"");
    assert_gives(written(text_write_csv, "=1+1"), "'=1+1");
    assert_gives(written(text_write_html, "<b a='&'>"), "&#60;b a=&#39;&#38;&#39;&#62;");
    assert_gives(written(text_write_gnuplot, "it's `id`\n"), "'it''s `id`\\x0a'");
}
