#include "counters/perf_stat_line.h"

#include "base/memory.h"

#include <ctype.h>
#include <jansson.h>
#include <string.h>

static const char digits[] = "0123456789";

#define copy_part(part, text, length) snprintf(part, sizeof(part), "%.*s", (int)(length), text)
#define copy_word(part, text) copy_part(part, text, sizeof(part) - 1)

static bool is_digit(char letter) {
    return isdigit((unsigned char)letter);
}

static bool starts_value(const char *text) {
    return is_digit(text[0]) || strncasecmp(text, "<not ", 5) == 0 ||
           strncasecmp(text + (*text == '-'), "nan", 3) == 0;
}

static bool is_unit(const char *word) {
    static const char *const units[] = {"msec", "ms", "ns", "us", "seconds", "Joules", "MiB"};
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (strcasecmp(word, units[i]) == 0)
            return true;
    return false;
}

// perf writes a timestamp with nine decimals, and follows it with a value.
static char *skip_timestamp(char *text) {
    size_t seconds = strspn(text, digits);
    if (!seconds || !text[seconds] || !strchr(".,", text[seconds]) ||
        strspn(text + seconds + 1, digits) != 9)
        return text;
    char *rest = text + seconds + 10;
    rest += strspn(rest, " \t,;|");
    return starts_value(rest) ? rest : text;
}

static void copy_json_percent(char *part, size_t size, const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    if (json_is_number(value))
        snprintf(part, size, "%.2f", json_number_value(value));
}

// perf's JSON is not valid with a decimal comma, nor with a metric that is "nan".
static bool split_json(char *text, struct perf_stat_line *line) {
    for (char *comma = text; (comma = strchr(comma + 1, ','));)
        if (is_digit(comma[-1]) && is_digit(comma[1]))
            *comma = '.';
    for (char *nan = text; (nan = strstr(nan + 1, "nan,"));)
        memcpy(nan, "0.0,", sizeof "0.0," - 1); // NOLINT(bugprone-not-null-terminated-result)
    json_t *object = json_loads(text, JSON_DISABLE_EOF_CHECK, NULL);
    const char *value, *event, *unit = "";
    bool found = json_unpack(object, "{ss,ss,s?s}", "counter-value", &value, "event", &event,
                             "unit", &unit) == 0;
    if (found) {
        copy_word(line->value, value);
        copy_word(line->event, event);
        copy_word(line->unit, unit);
        copy_json_percent(line->variation, sizeof line->variation, object, "variance");
        copy_json_percent(line->running, sizeof line->running, object, "pcnt-running");
        line->is_interval = json_object_get(object, "interval");
        line->may_have_fraction = true;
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
        const char *slash = strchr(start, '/'), *plain_end = strchrnul(start, separator);
        if (*text == '"' && *(end = strchrnul(start, '"')))
            *end++ = '\0';
        else if (slash && slash < plain_end && strchr(slash + 1, '/') &&
                 strchrnul(slash, '=') < plain_end)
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

// VALUE, UNIT, EVENT, [VARIATION%,] RUNNING TIME, RUNNING SHARE, ...
static bool split_fields(const char *text, char separator, struct perf_stat_line *line) {
    char *copy = string_copy(text);
    struct fields fields = cut_fields(copy, separator);
    take_number(&fields, separator, line->value, sizeof line->value);
    const char *unit = field_at(&fields, 0), *event = field_at(&fields, 1);
    bool found = starts_value(line->value) && (!*unit || is_unit(unit)) &&
                 (isalpha((unsigned char)*event)) && !strchr(event, ' ');
    copy_word(line->unit, unit);
    copy_word(line->event, event);
    fields.next += 2;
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

// VALUE [UNIT] EVENT [# METRIC] [VARIATION] [RUNNING SHARE]
static bool split_table_row(const char *text, struct perf_stat_line *line) {
    size_t length = value_length(text);
    copy_part(line->value, text, length);
    for (int word = 0; word < 2; word++) {
        text += length + strspn(text + length, " \t");
        length = strcspn(text, " \t#");
        copy_part(line->event, text, length);
        if (word > 0 || !is_unit(line->event))
            break;
        copy_part(line->unit, text, length);
    }
    find_percentages(text + length, line);
    return starts_value(line->value) && isalpha((unsigned char)line->event[0]);
}

bool perf_stat_line_split(char *text, struct perf_stat_line *line) {
    *line = (struct perf_stat_line){0};
    if (*text == '{')
        return split_json(text, line);
    char *rest = skip_timestamp(text);
    for (const char *separator = ",;\t|"; *separator; separator++) {
        *line = (struct perf_stat_line){.is_interval = rest != text};
        if (split_fields(rest, *separator, line))
            return true;
    }
    *line = (struct perf_stat_line){.is_interval = rest != text};
    return split_table_row(rest, line);
}
