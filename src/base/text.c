#include "base/text.h"

#include "base/memory.h"

#include <ctype.h>
#include <inttypes.h>
#include <locale.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <wchar.h>

struct character {
    size_t length;
    int width; // negative for a byte that is not printable
};

static locale_t utf8;

static void load_utf8(void) {
    utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
}

// These reorder the text around them, or break its line, though wcwidth takes them for printable.
static bool is_layout_control(wchar_t wide) {
    return wide == 0x61c || wide == 0x200e || wide == 0x200f ||
           (wide >= 0x2028 && wide <= 0x202e) || (wide >= 0x2066 && wide <= 0x2069);
}

static struct character first_character(const char *text) {
    unsigned char byte = (unsigned char)*text;
    if (byte < 0x80)
        return (struct character){1, byte >= ' ' && byte != 0x7f ? 1 : -1};
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_utf8);
    locale_t before = uselocale(utf8);
    wchar_t wide;
    size_t available = strnlen(text, 4);
    size_t length = mbrtowc(&wide, text, available, &(mbstate_t){0});
    int width = length <= available && !is_layout_control(wide) ? wcwidth(wide) : -1;
    uselocale(before);
    return (struct character){width < 0 ? 1 : length, width};
}

static size_t columns_of(struct character character) {
    return character.width < 0 ? 1 : (size_t)character.width;
}

char *text_printable(const char *text) {
    char *printable = memory_new(4 * strlen(text) + 1, 1), *end = printable;
    while (*text) {
        struct character character = first_character(text);
        if (character.width < 0)
            end += sprintf(end, "\\x%02x", (unsigned char)*text);
        else
            end = mempcpy(end, text, character.length);
        text += character.length;
    }
    return printable;
}

char *text_raw(const char *printable) {
    char *raw = memory_new(strlen(printable) + 1, 1), *end = raw;
    for (const char *at = printable; *at; at++) {
        if (at[0] == '\\' && at[1] == 'x' && isxdigit(at[2]) && isxdigit(at[3])) {
            *end++ = (char)strtol((char[]){at[2], at[3], '\0'}, NULL, 16);
            at += 3;
        } else {
            *end++ = *at;
        }
    }
    return raw;
}

size_t text_width(const char *printable) {
    size_t width = 0;
    while (*printable) {
        struct character character = first_character(printable);
        width += columns_of(character);
        printable += character.length;
    }
    return width;
}

size_t text_prefix(const char *printable, size_t width) {
    size_t length = 0;
    while (printable[length]) {
        struct character character = first_character(printable + length);
        if (columns_of(character) > width)
            break;
        width -= columns_of(character);
        length += character.length;
    }
    return length;
}

char *text_fit(const char *text, size_t width) {
    char *whole = text_printable(text);
    size_t full = text_width(whole);
    if (full <= width)
        return whole;
    if (width < 6) {
        whole[text_prefix(whole, width)] = '\0';
        return whole;
    }
    size_t tail_width = (width - 2) / 2;
    const char *tail = whole + text_prefix(whole, full - tail_width);
    size_t head = text_prefix(whole, width - 2 - text_width(tail));
    char *cut = string_format("%.*s..%s", (int)head, whole, tail);
    free(whole);
    return cut;
}

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

size_t text_distance(const char *one, const char *other, size_t most) {
    size_t height = strlen(one), width = strlen(other);
    if (height > width + most || width > height + most)
        return most + 1;
    size_t *rows = memory_new(3 * (width + 1), sizeof *rows);
    size_t *row = rows, *above = row + width + 1, *two_above = above + width + 1;
    for (size_t i = 0; i <= height; i++) {
        size_t *oldest = two_above;
        two_above = above;
        above = row;
        row = oldest;
        row[0] = i;
        for (size_t j = 1; j <= width; j++) {
            row[j] = i ? smaller(smaller(above[j], row[j - 1]) + 1,
                                 above[j - 1] + (one[i - 1] != other[j - 1]))
                       : j;
            if (i > 1 && j > 1 && one[i - 1] == other[j - 2] && one[i - 2] == other[j - 1])
                row[j] = smaller(row[j], two_above[j - 2] + 1);
        }
    }
    size_t distance = smaller(row[width], most + 1);
    free(rows);
    return distance;
}

struct numeral text_count(uint64_t count) {
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    struct numeral numeral = {""};
    char *end = numeral.text;
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *end++ = ',';
        *end++ = digits[i];
    }
    return numeral;
}

struct phrase text_plural(uint64_t count, const char *noun) {
    struct phrase phrase;
    const char *ending = noun[strlen(noun) - 1] == 's' ? "es" : "s";
    snprintf(phrase.text, sizeof phrase.text, "%s%s", noun, count == 1 ? "" : ending);
    return phrase;
}

struct phrase text_counted(uint64_t count, const char *noun) {
    struct phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%s %.47s", text_count(count).text,
             text_plural(count, noun).text);
    return phrase;
}

struct numeral text_duration(uint64_t nanoseconds) {
    static const char *const units[] = {"ns", "µs", "ms", "s"};
    double value = (double)nanoseconds;
    size_t unit = 0;
    for (; value >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
        value /= 1000;
    int decimals = unit == 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    struct numeral numeral;
    snprintf(numeral.text, sizeof numeral.text, "%.*f %s", decimals, value, units[unit]);
    return numeral;
}

struct numeral text_percent(uint64_t part, uint64_t whole) {
    struct numeral numeral = {"-"};
    if (whole)
        snprintf(numeral.text, sizeof numeral.text, "%.1f%%", 100 * (double)part / (double)whole);
    return numeral;
}

// Writes printable text with `quote` doubled, as both CSV and gnuplot want it.
static void write_doubling(FILE *out, const char *printable, char quote) {
    for (; *printable; printable++) {
        if (*printable == quote)
            putc_unlocked(quote, out);
        putc_unlocked(*printable, out);
    }
}

void text_write_csv(FILE *out, const char *text) {
    char *printable = text_printable(text);
    const char *quote = strpbrk(printable, "\",;") ? "\"" : "";
    bool formula = *printable && strchr("=+-@", *printable);
    fputs(quote, out);
    fputs(formula ? "'" : "", out);
    write_doubling(out, printable, '"');
    fputs(quote, out);
    free(printable);
}

void text_write_html(FILE *out, const char *text) {
    char *printable = text_printable(text);
    for (const char *at = printable; *at; at++) {
        if (strchr("<>&\"'", *at))
            fprintf(out, "&#%d;", *at);
        else
            putc_unlocked(*at, out);
    }
    free(printable);
}

void text_write_gnuplot(FILE *out, const char *text) {
    char *printable = text_printable(text);
    putc('\'', out);
    write_doubling(out, printable, '\'');
    putc('\'', out);
    free(printable);
}
