#include "compare/rows.h"

#include "compare/verdict/comparison_json.h"
#include "profile/file/result.h"

const struct comparison *rows_load(const char *path) {
    static struct comparison comparison;
    struct error error;
    comparison_free(&comparison);
    json_t *result = result_load(path, &error);
    assert_succeeds(result, &error);
    assert_succeeds(
        comparison_from_json(json_object_get(result, "comparison"), &comparison, &error), &error);
    json_decref(result);
    return &comparison;
}

const struct comparison_row *row_named(const struct comparison *comparison, const char *start) {
    vector_each (row, &comparison->rows)
        if (strncmp(row->event, start, strlen(start)) == 0 ||
            (row->name && strncmp(row->name, start, strlen(start)) == 0))
            return row;
    fail_because("there is no row for %s", start);
}
