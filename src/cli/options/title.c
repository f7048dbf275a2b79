#include "cli/options/title.h"

#include "base/text.h"
#include "profile/file/result.h"

#include <string.h>

enum {
    TITLE_COLUMNS = 64,
};

char *subject_title(const struct subject *subject, const char *trace) {
    json_t *result = result_new(subject_command(subject), (struct ending){0}, true);
    char *command = result_command(result);
    const char *start = command;
    if (*command)
        start += basename(subject_command(subject)[0]) - subject_command(subject)[0];
    else if (trace)
        start = strcmp(trace, "-") == 0 ? "standard input" : basename(trace);
    char *title = text_fit(start, TITLE_COLUMNS);
    free(command);
    json_decref(result);
    return title;
}
