#include "sweep/axis.h"

#include "sim/machine/machine.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

static char *trim(char *text) {
    text += strspn(text, " \t");
    for (char *end = text + strlen(text); end > text && isblank((unsigned char)end[-1]);)
        *--end = '\0';
    return text;
}

// Where "{KEY}" first stands in `word`, or NULL.
static const char *find_key(const char *word, const char *key) {
    size_t length = strlen(key);
    while ((word = strchr(word, '{')) &&
           (strncasecmp(word + 1, key, length) != 0 || word[length + 1] != '}'))
        word++;
    return word;
}

static bool identify_key(struct axis *axis, char *const *argv, struct error *error) {
    for (; *argv; argv++)
        axis->sets_arguments |= find_key(*argv, axis->key) != NULL;
    size_t key;
    axis->sets_machine = machine_key_find(axis->key, &key, error);
    if (axis->sets_machine) {
        free(axis->key);
        axis->key = string_copy(machine_key_name(key).text);
        const char *name = strchr(axis->key, '.') + 1;
        axis->sets_quantum = strcmp(name, "quantum") == 0;
        axis->in_bytes =
            strcmp(name, "size") == 0 || strcmp(name, "line") == 0 || strcmp(name, "page") == 0;
    } else if (!axis->sets_arguments && !strchr(axis->key, '.')) {
        error_format(error, "'%s' is not a machine key, and no argument of the program holds {%s}",
                     axis->key, axis->key);
    }
    return axis->sets_machine || axis->sets_arguments;
}

static double number_in(const char *text) {
    uint64_t size;
    struct error ignored;
    if (number_parse_size(text, &size, &ignored))
        return (double)size;
    char *end;
    double number = strtod(text, &end);
    return *end || !isfinite(number) ? NAN : number;
}

static bool has_unit(const char *number) {
    return strpbrk(number, "kKmMgG") && !isnan(number_in(number));
}

// A range is two numbers around "..". Anything else, such as ../input, is one value.
static bool is_range(const char *text) {
    const char *dots = strstr(text, "..");
    return dots && !strchr(text, '/') && (isdigit((unsigned char)*text) || dots == text);
}

static bool add_range(struct axis *axis, char *text, struct error *error) {
    char *dots = strstr(text, "..");
    *dots = '\0';
    const char *from = trim(text), *to = trim(dots + 2);
    uint64_t first, last;
    if (!number_parse_size(from, &first, error) || !number_parse_size(to, &last, error))
        return error_prefix(error, "in the range %s..%s", from, to);
    if (!first || first > last)
        return error_set(error,
                         "the range %s..%s is empty: it doubles from the first value, which "
                         "must be above 0, up to the second",
                         from, to);
    if (last / first >> SWEEP_MAX_DOUBLINGS > 1)
        return error_set(error, "the range %s..%s is over the limit of %d doublings", from, to,
                         SWEEP_MAX_DOUBLINGS);
    axis->in_bytes |= !axis->sets_machine && (has_unit(from) || has_unit(to));
    for (uint64_t value = first;; value *= 2) {
        vector_push(&axis->values,
                    (struct axis_value){string_format("%" PRIu64, value), (double)value, false});
        if (value > last / 2)
            return true;
    }
}

static bool add_values(struct axis *axis, char *list, struct error *error) {
    for (char *item; (item = strsep(&list, ","));) {
        item = trim(item);
        if (!*item)
            return error_set(error, "a value is empty; write a,b,c or a range such as 4K..1M");
        if (!is_range(item))
            vector_push(&axis->values,
                        (struct axis_value){string_copy(item), number_in(item), true});
        else if (!add_range(axis, item, error))
            return false;
        if (axis->values.count > SWEEP_MAX_VALUES)
            return error_set(error, "over the limit of %d values", SWEEP_MAX_VALUES);
    }
    return true;
}

bool axis_parse(struct axis *axis, const char *text, char *const *argv, struct error *error) {
    char *copy = string_copy(text), *list = copy;
    *axis = (struct axis){.key = string_copy(trim(strsep(&list, "=")))};
    bool parsed = list && *axis->key
                      ? identify_key(axis, argv, error) && add_values(axis, list, error)
                      : error_set(error, "write KEY=VALUES, such as l1d.size=4K..1M");
    free(copy);
    return parsed || error_prefix(error, "--vary %.40s", axis->key);
}

void axis_free(struct axis *axis) {
    vector_each (value, &axis->values)
        free(value->text);
    vector_free(&axis->values);
    free(axis->key);
}

char *axis_substitute(const struct axis *axis, const struct axis_value *value, const char *word) {
    char *result;
    size_t size;
    FILE *out = open_memstream(&result, &size);
    if (!out)
        memory_exhausted();
    for (const char *at; (at = find_key(word, axis->key)); word = at + strlen(axis->key) + 2)
        fprintf(out, "%.*s%s", (int)(at - word), word, value->text);
    fputs(word, out);
    fclose(out);
    return result;
}

const struct axis_value *axis_value_with_unit(const struct axis *axis, bool listed) {
    vector_each (value, &axis->values) {
        char *label = listed ? string_copy(value->text) : axis_label(axis, value);
        bool found = value->listed == listed && has_unit(label);
        free(label);
        if (found)
            return value;
    }
    return NULL;
}

enum chart_axis axis_scale(const struct axis *axis) {
    double least = INFINITY, most = 0;
    vector_each (value, &axis->values) {
        if (isnan(value->number))
            return AXIS_NAMES;
        least = fmin(least, value->number);
        most = fmax(most, value->number);
    }
    if (axis->in_bytes)
        return least >= 1 ? AXIS_SIZES : AXIS_NAMES;
    return least > 0 && most >= 4 * least ? AXIS_COUNTS : AXIS_LINEAR;
}

char *axis_label(const struct axis *axis, const struct axis_value *value) {
    bool size = axis->in_bytes && value->number >= 0 && value->number < 0x1p63;
    return string_copy(size ? chart_format_x(AXIS_SIZES, value->number).text : value->text);
}
