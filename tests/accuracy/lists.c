#include "accuracy/lists.h"

json_t *saved_list(const char *path, const char *list) {
    static json_t *kept;
    kept = kept ?: json_array();
    json_t *result = json_loads(file_content(path), 0, NULL);
    json_array_append_new(kept, result);
    if (!json_is_array(json_object_get(result, list)))
        fail_because("%s has no list '%s'", path, list);
    return json_object_get(result, list);
}

json_t *row_with(json_t *list, const char *key, const char *text) {
    for (size_t i = 0; i < json_array_size(list); i++)
        if (strcmp(text_in(json_array_get(list, i), key), text) == 0)
            return json_array_get(list, i);
    fail_because("no row has the %s '%s':\n%s", key, text, json_dumps(list, 0));
}

double number_in(const json_t *row, const char *key) {
    if (!json_is_number(json_object_get(row, key)))
        fail_because("'%s' is no number in %s", key, json_dumps(row, 0));
    return json_number_value(json_object_get(row, key));
}

const char *text_in(const json_t *row, const char *key) {
    return json_string_value(json_object_get(row, key)) ?: "";
}
