#include "counters/import/local_number.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

static const char digits[] = "0123456789";

enum role {
    ROLE_NONE,
    ROLE_DECIMAL,
    ROLE_GROUPING,
    ROLE_EITHER,
};

// The role of the last point or comma, from the number alone.
static enum role last_mark(const char *text, const char **mark) {
    *mark = NULL;
    for (const char *next = text; (next = strpbrk(next, ".,")); next++)
        *mark = next;
    if (!*mark)
        return ROLE_NONE;
    if (strchr(text, **mark) != *mark)
        return ROLE_GROUPING;
    size_t leading = strspn(text, digits);
    bool could_group = text + leading == *mark && leading >= 1 && leading <= 3 && text[0] != '0' &&
                       strlen(*mark + 1) == 3;
    return could_group ? ROLE_EITHER : ROLE_DECIMAL;
}

void local_number_learn(struct number_habits *habits, const char *word) {
    const char *mark;
    if (!isdigit((unsigned char)word[0]) || word[strspn(word, "0123456789.,'")])
        return;
    enum role role = last_mark(word, &mark);
    if (role == ROLE_DECIMAL && mark[1])
        habits->decimal[*mark == ','] = true;
    if (role == ROLE_GROUPING)
        habits->grouping[*mark == ','] = true;
}

static enum role settle(char mark, bool is_count, const struct number_habits *habits) {
    int index = mark == ',';
    if (habits->grouping[index])
        return ROLE_GROUPING;
    if (is_count)
        return habits->decimal[index] ? ROLE_EITHER : ROLE_GROUPING;
    if (habits->decimal[index] != habits->decimal[!index])
        return habits->decimal[index] ? ROLE_DECIMAL : ROLE_GROUPING;
    return ROLE_EITHER;
}

// The last group has three digits, and those before it two or three.
static bool read_whole(const char *text, const char *end, double *value) {
    *value = 0;
    for (const char *group = text; group < end; group++) {
        size_t length = strspn(group, digits);
        bool first = group == text, last = group + length == end;
        if (!(first && last) && (length > 3 || length < (last ? 3U : first ? 1U : 2U)))
            return false;
        for (; length; length--)
            *value = *value * 10 + (*group++ - '0');
        if (!last && (!strchr(".,' ", *group) || group + 1 == end))
            return false;
    }
    return end > text && *value < 9e18;
}

bool local_number_parse(const char *text, bool is_count, const struct number_habits *habits,
                        double *value, struct error *error) {
    const char *mark;
    enum role role = last_mark(text, &mark);
    if (role == ROLE_EITHER && (role = settle(*mark, is_count, habits)) == ROLE_EITHER)
        return error_set(error,
                         "'%.40s' is ambiguous: its '%c' may group digits or start a fraction; "
                         "write it in plain digits, or run 'LC_ALL=C perf stat'",
                         text, *mark);
    const char *fraction = role == ROLE_DECIMAL ? mark + 1 : "";
    if (!read_whole(text, role == ROLE_DECIMAL ? mark : text + strlen(text), value) ||
        fraction[strspn(fraction, digits)])
        return error_set(error, "'%.40s' is not a number as perf writes it; give all its digits",
                         text);
    double whole = *value;
    for (int place = 0; fraction[place]; place++)
        *value += (fraction[place] - '0') / pow(10, place + 1);
    if (is_count && *value != whole)
        return error_set(error,
                         "'%.40s' is ambiguous: a count has no fraction, and these are not groups "
                         "of three digits; write it in plain digits",
                         text);
    return true;
}
