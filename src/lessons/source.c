#include "lessons/source.h"

#include "base/output.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

EMBED(workload_header, "workloads/workload.h");

static bool is_absent_or_holds(const char *path, const char *text) {
    FILE *file = fopen(path, "re");
    if (!file)
        return errno == ENOENT;
    while (*text && getc(file) == (unsigned char)*text)
        text++;
    bool same = !*text && getc(file) == EOF;
    fclose(file);
    return same;
}

// Frees the path.
static bool save_text(char *path, const char *text, struct error *error) {
    bool saved =
        is_absent_or_holds(path, text)
            ? output_save(path, text, strlen(text), error)
            : error_set(error, "%s is there already; move it, or name another folder", path);
    free(path);
    return saved;
}

bool workload_save_source(const struct workload *workload, const char *folder,
                          struct error *error) {
    if (mkdir(folder, 0777) != 0 && errno != EEXIST)
        return error_set_errno(error, "cannot make the folder %s", folder);
    return save_text(string_format("%s/workload.h", folder), workload_header, error) &&
           save_text(string_format("%s/%s.c", folder, workload->name), workload->source, error);
}
