#include "counters/import/perf_stat_line.h"

#include "base/memory.h"

#include <ctype.h>
#include <jansson.h>
#include <math.h>
#include <string.h>

enum {
    LONGEST_THREAD_NAME = 64
};

static const char digits[] = "0123456789", separators[] = ",;\t|";

#define copy_part(part, text, length) snprintf(part, sizeof(part), "%.*s", (int)(length), text)
#define copy_word(part, text) copy_part(part, text, sizeof(part) - 1)

static bool is_digit(char letter) {
    return isdigit((unsigned char)letter);
}

// The length of "nan" or "inf", with any sign, or 0.
static size_t non_finite_length(const char *text) {
    size_t sign = *text == '-';
    bool found = strncasecmp(text + sign, "nan", 3) == 0 || strncasecmp(text + sign, "inf", 3) == 0;
    return found && !isalpha((unsigned char)text[sign + 3]) ? sign + 3 : 0;
}

static bool starts_value(const char *text) {
    return is_digit(text[0]) || strncasecmp(text, "<not ", 5) == 0 || non_finite_length(text);
}

static bool is_unit(const char *word) {
    static const char *const units[] = {"msec",    "ms",     "ns",  "us",
                                        "seconds", "Joules", "MiB", "Bytes"};
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (strcasecmp(word, units[i]) == 0)
            return true;
    return false;
}

static void copy_json_percent(char *part, size_t size, const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    if (json_is_number(value))
        snprintf(part, size, "%.2f", json_number_value(value));
}

// perf's JSON is not valid with a decimal comma, with a number that is "nan" or "inf", or where
// some versions leave out the metric but not the comma before it.
static void mend_json(char *text) {
    for (char *comma = text; (comma = strchr(comma + 1, ','));) {
        if (is_digit(comma[-1]) && is_digit(comma[1]))
            *comma = '.';
        char after = comma[1 + strspn(comma + 1, " ")];
        if (after == '}' || (!after && strstr(text, "\"pcnt-running\"")))
            *comma = '}';
    }
    for (char *colon = text; (colon = strchr(colon + 1, ':'));) {
        char *value = colon + 1 + strspn(colon + 1, " ");
        size_t length = non_finite_length(value);
        if (length) {
            memset(value, ' ', length);
            value[0] = value[1] = '"';
        }
    }
}

static void copy_json_place(const json_t *object, struct perf_stat_line *line) {
    static const char *const keys[] = {"cpu", "core",   "cache", "cluster",
                                       "die", "socket", "node",  "thread"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const json_t *place = json_object_get(object, keys[i]);
        if (json_is_string(place))
            snprintf(line->place, sizeof line->place, "%s%s", i ? "" : "CPU",
                     json_string_value(place));
        else if (json_is_number(place))
            snprintf(line->place, sizeof line->place, "%s%g", keys[i], json_number_value(place));
    }
    line->is_thread = json_object_get(object, "thread");
}

static bool split_json(char *text, struct perf_stat_line *line) {
    mend_json(text);
    json_t *object = json_loads(text, JSON_DISABLE_EOF_CHECK, NULL);
    const char *value, *event, *unit = "", *cgroup = "";
    bool found = json_unpack(object, "{ss,ss,s?s,s?s}", "counter-value", &value, "event", &event,
                             "unit", &unit, "cgroup", &cgroup) == 0;
    if (found) {
        copy_word(line->value, value);
        copy_word(line->event, event);
        copy_word(line->unit, unit);
        copy_json_percent(line->variation, sizeof line->variation, object, "variance");
        copy_json_percent(line->running, sizeof line->running, object, "pcnt-running");
        copy_word(line->cgroup, cgroup);
        copy_json_place(object, line);
        const json_t *interval = json_object_get(object, "interval");
        line->is_interval = interval;
        line->timestamp = json_number_value(interval);
    }
    json_decref(object);
    return found;
}

struct fields {
    char *items[24];
    size_t count, next;
};

// A separator between quotes, or between the slashes of "cpu/event=1,umask=2/", is part of a field.
static struct fields cut_fields(char *text, char separator) {
    struct fields fields = {0};
    while (text && fields.count < COUNT_OF(fields.items)) {
        text += strspn(text, " ");
        char *start = text + (*text == '"'), *end = start;
        const char *slash = strchr(start, '/'), *field_end = strchrnul(start, separator);
        if (*text == '"' && *(end = strchrnul(start, '"')))
            *end++ = '\0';
        else if (slash && slash < field_end && strchr(slash + 1, '/') &&
                 strchrnul(slash, '=') < field_end)
            end = strchr(slash + 1, '/');
        text = strchr(end, separator);
        if (text)
            *text++ = '\0';
        for (end = start + strlen(start); end > start && end[-1] == ' ';)
            *--end = '\0';
        fields.items[fields.count++] = start;
    }
    return fields;
}

static const char *field_at(const struct fields *fields, size_t ahead) {
    return fields->next + ahead < fields->count ? fields->items[fields->next + ahead] : "";
}

// With -x, and a decimal comma, a number with a fraction takes two fields.
static void take_number(struct fields *fields, char separator, char *part, size_t size) {
    const char *first = field_at(fields, 0), *second = field_at(fields, 1);
    bool in_two = separator == ',' && *first && !first[strspn(first, digits)] &&
                  strspn(second, digits) == 2 && (!second[2] || second[2] == '%');
    snprintf(part, size, "%s%s%s", first, in_two ? "," : "", in_two ? second : "");
    part[strcspn(part, "%")] = '\0';
    fields->next += 1U + in_two;
}

// VALUE, UNIT, EVENT, [CGROUP,] [VARIATION%,] RUNNING TIME, RUNNING SHARE, ...
static bool split_fields(const char *text, char separator, struct perf_stat_line *line) {
    *line = (struct perf_stat_line){.form = PERF_STAT_FIELDS};
    char *copy = string_copy(text);
    struct fields fields = cut_fields(copy, separator);
    take_number(&fields, separator, line->value, sizeof line->value);
    const char *unit = field_at(&fields, 0), *event = field_at(&fields, 1);
    bool found = starts_value(line->value) && (!*unit || is_unit(unit)) &&
                 (isalpha((unsigned char)*event)) && !strchr(event, ' ');
    copy_word(line->unit, unit);
    copy_word(line->event, event);
    fields.next += 2;
    if (*field_at(&fields, 0) && !starts_value(field_at(&fields, 0))) {
        copy_word(line->cgroup, field_at(&fields, 0));
        fields.next++;
    }
    if (strchr(field_at(&fields, 0), '%') || strchr(field_at(&fields, 1), '%'))
        take_number(&fields, separator, line->variation, sizeof line->variation);
    fields.next++;
    take_number(&fields, separator, line->running, sizeof line->running);
    free(copy);
    return found;
}

// "( +-  0,15% )", and "(30.72%)" or "[39.95%]"
static void find_percentages(const char *text, struct perf_stat_line *line) {
    while ((text = strpbrk(text, "(["))) {
        text += 1 + strspn(text + 1, " ");
        bool is_variation = strncmp(text, "+-", 2) == 0;
        text += is_variation ? strspn(text, "+- ") : 0;
        size_t length = strspn(text, "0123456789.,");
        if (text[length] == '%' && is_variation)
            copy_part(line->variation, text, length);
        else if (text[length] == '%')
            copy_part(line->running, text, length);
    }
}

static size_t value_length(const char *text) {
    if (*text == '<')
        return strcspn(text, ">") + (strchr(text, '>') != NULL);
    size_t length = strcspn(text, " \t");
    while (text[length] == ' ' && is_digit(text[length + 1]))
        length += 1 + strcspn(text + length + 1, " \t");
    return length;
}

static bool is_row_end(const char *text) {
    return strchr("#([", text[strspn(text, " \t")]);
}

// VALUE [UNIT] EVENT [CGROUP] [# METRIC] [VARIATION] [RUNNING SHARE]
static bool split_table_row(const char *text, struct perf_stat_line *line) {
    *line = (struct perf_stat_line){.form = PERF_STAT_TABLE};
    size_t length = value_length(text);
    copy_part(line->value, text, length);
    for (int word = 0; word < 2; word++) {
        size_t blanks = strspn(text + length, " \t");
        line->is_aligned = blanks > 1 || text[length] == '\t' || word > 0;
        text += length + blanks;
        length = strcspn(text, " \t#");
        copy_part(line->event, text, length);
        if (word > 0 || !is_unit(line->event))
            break;
        copy_part(line->unit, text, length);
    }
    text += length + strspn(text + length, " \t");
    line->ends_as_perf_does = is_row_end(text);
    length = strcspn(text, " \t");
    if (!line->ends_as_perf_does && line->is_aligned && is_row_end(text + length) &&
        strcasecmp(line->unit, "seconds") != 0)
        copy_part(line->cgroup, text, length);
    find_percentages(text, line);
    return starts_value(line->value) && !strstr(line->value, ",,") &&
           isalpha((unsigned char)line->event[0]);
}

// From the value on. `separator` is what ended the column before it, or 0 if there is none.
static bool split_count(const char *text, char separator, struct perf_stat_line *line) {
    for (const char *tried = separators; *tried; tried++)
        if ((!separator || separator == *tried) && split_fields(text, *tried, line))
            return true;
    return (!separator || isblank((unsigned char)separator)) && split_table_row(text, line);
}

// Where the next column starts, if one ends here. Otherwise NULL.
static const char *next_column(const char *end, char *separator) {
    end += *end == '"';
    const char *mark = end + strspn(end, " ");
    *separator = *mark;
    if (*mark && strchr(separators, *mark))
        return mark + 1 + strspn(mark + 1, " ");
    *separator = ' ';
    return mark > end ? mark : NULL;
}

static bool split_after(const char *end, struct perf_stat_line *line) {
    char separator;
    const char *next = next_column(end, &separator);
    return next && split_count(next, separator, line);
}

// The length of "S0", "N1", "S0-C1", "S0-D0-C1", "S0-D0-CLS8" or "S0-D0-L3-ID0", or 0.
static size_t group_length(const char *text) {
    if ((*text != 'S' && *text != 'N') || !is_digit(text[1]))
        return 0;
    return 1 + strspn(text + 1, "0123456789-CDILS");
}

// A group of CPUs is followed by their number, unless it stands among the single CPUs of -A.
static bool split_cpus(const char *text, size_t *length, struct perf_stat_line *line) {
    if (strncmp(text, "CPU", 3) == 0 && is_digit(text[3])) {
        *length = 3 + strspn(text + 3, digits);
        return split_after(text + *length, line);
    }
    char separator;
    *length = group_length(text);
    const char *number = *length ? next_column(text + *length, &separator) : NULL;
    if (!number)
        return false;
    number += *number == '"';
    return (is_digit(*number) && split_after(number + strspn(number, digits), line)) ||
           (memchr(text, 'C', *length) && split_after(text + *length, line));
}

// NAME-ID, where the name may hold anything, separators too.
static bool split_thread(const char *text, size_t *length, struct perf_stat_line *line) {
    for (size_t dash = strnlen(text, LONGEST_THREAD_NAME + 1); dash--;) {
        if (text[dash] != '-' || !is_digit(text[dash + 1]))
            continue;
        *length = dash + 1 + strspn(text + dash + 1, digits);
        if (split_after(text + *length, line))
            return line->is_thread = true;
    }
    return false;
}

// [PLACE] VALUE ...
static bool split_place(const char *text, char separator, struct perf_stat_line *line) {
    const char *place = text + strspn(text, "\" ");
    size_t length;
    if (!split_cpus(place, &length, line) && !split_thread(place, &length, line))
        return split_count(text, separator, line);
    copy_part(line->place, place, length);
    return true;
}

// perf writes a timestamp with nine decimals. Between separators, a spreadsheet may keep fewer.
static bool split_interval(const char *text, struct perf_stat_line *line) {
    text += strspn(text, "\" ");
    const char *mark = text + strspn(text, digits);
    if (mark == text || (*mark != '.' && *mark != ','))
        return false;
    size_t decimals = strspn(mark + 1, digits);
    char separator;
    const char *next = next_column(mark + 1 + decimals, &separator);
    if (!next || (decimals != 9 && (separator == ' ' || separator == *mark)) ||
        !split_place(next, separator, line) || (decimals != 9 && line->form == PERF_STAT_TABLE))
        return false;
    line->is_interval = true;
    line->timestamp = strtod(text, NULL);
    if (*mark == ',')
        line->timestamp += strtod(mark + 1, NULL) / pow(10, (double)decimals);
    return true;
}

bool perf_stat_line_split(char *text, struct perf_stat_line *line) {
    *line = (struct perf_stat_line){.form = PERF_STAT_JSON};
    if (*text == '{')
        return split_json(text, line);
    if (*text == '#')
        return false;
    if (split_interval(text, line))
        return true;
    char separator = 0; // with -x, the sums of --summary have that word for a timestamp
    const char *next = strncmp(text, "summary", 7) == 0 ? next_column(text + 7, &separator) : NULL;
    return next ? split_place(next, separator, line) : split_place(text, 0, line);
}
