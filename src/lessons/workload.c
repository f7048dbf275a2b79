#include "lessons/workload.h"

#include "base/output.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool make_runnable(const char *path, struct error *error) {
    return (chmod(path, 0700) == 0 && access(path, X_OK) == 0) ||
           error_set_errno(error, "programs cannot run from %s, so set TMPDIR to another folder",
                           path);
}

char *workload_unpack(const struct workload *workload, struct error *error) {
    const char *parent = getenv("TMPDIR");
    char *folder = string_format("%s/cachecheck-XXXXXX", parent && *parent ? parent : P_tmpdir);
    char *path = mkdtemp(folder) ? string_format("%s/%s", folder, workload->name) : NULL;
    size_t size = (size_t)(workload->program_end - workload->program);
    if (!path) {
        error_format_errno(error, "cannot make %s, so set TMPDIR to another folder", folder);
    } else if (!output_save(path, workload->program, size, error) || !make_runnable(path, error)) {
        workload_remove(path);
        path = NULL;
    }
    free(folder);
    return path;
}

void workload_remove(char *path) {
    unlink(path);
    *strrchr(path, '/') = '\0';
    rmdir(path);
    free(path);
}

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
