// Gates are exact: a rise of just the limit passes, however the limit rounds in binary.
#include "profile/views/diff.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

static const uint64_t million = 1000000;

// Spaces are dropped, and a decimal comma becomes a point.
static char *normalise(const char *text) {
    char *normalised = string_copy(text), *end = normalised;
    for (; *text; text++)
        if (!isspace((unsigned char)*text))
            *end++ = (char)(*text == ',' ? '.' : *text);
    *end = '\0';
    return normalised;
}

static bool parse_normalised(char *normalised, const char *text, struct gate *gate,
                             struct error *error) {
    char *limit = strchr(normalised, '>');
    if (!limit)
        return error_set(error,
                         "the gate '%s' has no limit; write it in quotes, as in "
                         "--fail 'l1d.misses>2%%'",
                         text);
    *limit++ = '\0';
    if (!metric_find(normalised, &gate->metric))
        return error_set(error,
                         "the gate '%s' names no metric; metrics look like instructions, "
                         "l1d.misses or dtlb.misses",
                         text);
    char *end;
    double percent = strtod(limit, &end);
    if (end == limit || strcmp(end, "%") != 0 || !(percent >= 0 && percent <= 1e9))
        return error_set(error,
                         "the gate '%s' needs one limit in percent, as in '%s>2%%'; "
                         "repeat --fail for more gates",
                         text, normalised);
    gate->millionths = (uint64_t)llround(percent * (double)million);
    return true;
}

bool gate_parse(const char *text, struct gate *gate, struct error *error) {
    char *normalised = normalise(text);
    bool parsed = parse_normalised(normalised, text, gate, error);
    free(normalised);
    return parsed;
}

bool gate_fails(const struct gate *gate, uint64_t old, uint64_t new) {
    return new > old && (unsigned __int128)(new - old) * 100 * million >
                            (unsigned __int128)old * gate->millionths;
}
