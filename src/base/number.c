#include "base/number.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

static const char UNITS[] = "KMGT";

// The digits read so far stand for numerator / denominator.
struct fraction {
    unsigned __int128 numerator, denominator;
    bool too_long;
};

static const char *skip_spaces(const char *text) {
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

static void append_digit(struct fraction *value, unsigned base, int digit) {
    value->too_long |= value->numerator > UINT64_MAX || value->denominator > UINT64_MAX;
    value->numerator *= base;
    value->numerator += (unsigned)(isdigit(digit) ? digit - '0' : tolower(digit) - 'a' + 10);
}

// Returns the end of the digits, which is `text` if there are none.
static const char *read_digits(const char *text, struct fraction *value) {
    if (!strncasecmp(text, "0x", 2) && isxdigit((unsigned char)text[2])) {
        for (text += 2; isxdigit((unsigned char)*text); text++)
            append_digit(value, 16, *text);
        return text;
    }
    for (; isdigit((unsigned char)*text); text++)
        append_digit(value, 10, *text);
    if (*text == '.' && isdigit((unsigned char)text[1]))
        for (text++; isdigit((unsigned char)*text); text++) {
            append_digit(value, 10, *text);
            value->denominator *= 10;
        }
    return text;
}

static const char *read_unit(const char *text, unsigned *shift) {
    const char *unit = *text ? strchr(UNITS, toupper((unsigned char)*text)) : NULL;
    if (unit) {
        *shift = 10 * (unsigned)(unit - UNITS + 1);
        text += tolower((unsigned char)text[1]) == 'i' ? 2 : 1;
    }
    if (!strncasecmp(text, "bytes", 5))
        return text + 5;
    return text + (tolower((unsigned char)*text) == 'b');
}

bool number_parse_size(const char *text, uint64_t *size, struct error *error) {
    struct fraction value = {.denominator = 1};
    unsigned shift = 0;
    const char *start = skip_spaces(text), *end = read_digits(start, &value);
    if (end != start && *end == ',')
        return error_set(error,
                         "the comma in '%.60s' could group digits or start a fraction; write a "
                         "number such as 32768 or 1.25M",
                         text);
    if (end == start || *skip_spaces(read_unit(skip_spaces(end), &shift)))
        return error_set(error, "'%.60s' is not a number such as 64, 32K or 1.25M", text);
    unsigned __int128 scaled = value.numerator << shift;
    if (value.too_long || scaled / value.denominator > UINT64_MAX)
        return error_set(error, "'%.60s' is too large", text);
    if (scaled % value.denominator)
        return error_set(error, "'%.60s' is not a whole number", text);
    if (!shift && value.denominator == 1000)
        return error_set(error, "the point in '%.60s' could group digits; leave it out", text);
    *size = (uint64_t)(scaled / value.denominator);
    return true;
}

struct numeral number_format_size(uint64_t size) {
    int units = 0;
    for (; size && size % 1024 == 0 && UNITS[units]; units++)
        size /= 1024;
    struct numeral out;
    snprintf(out.text, sizeof out.text, "%" PRIu64 "%c", size, units ? UNITS[units - 1] : '\0');
    return out;
}
