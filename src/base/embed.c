#include "base/embed.h"

#include "base/memory.h"
#include "base/output.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool make_runnable(const char *path, struct error *error) {
    return (chmod(path, 0700) == 0 && access(path, X_OK) == 0) ||
           error_set_errno(error, "programs cannot run from %s, so set TMPDIR to another folder",
                           path);
}

char *embed_unpack(const char *name, const char *start, const char *end, struct error *error) {
    const char *parent = getenv("TMPDIR");
    char *folder = string_format("%s/cachecheck-XXXXXX", parent && *parent ? parent : P_tmpdir);
    char *path = mkdtemp(folder) ? string_format("%s/%s", folder, name) : NULL;
    size_t size = (size_t)(end - start);
    if (!path) {
        error_format_errno(error, "cannot make %s, so set TMPDIR to another folder", folder);
    } else if (!output_save(path, start, size, error) || !make_runnable(path, error)) {
        embed_remove(path);
        path = NULL;
    }
    free(folder);
    return path;
}

void embed_remove(char *path) {
    unlink(path);
    *strrchr(path, '/') = '\0';
    rmdir(path);
    free(path);
}
