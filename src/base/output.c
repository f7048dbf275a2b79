#include "base/output.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_LINKS = 40
};

static int folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

// Unlike realpath, this also finds a target that does not exist yet.
static char *follow_links(const char *path) {
    char *current = string_copy(path), link[PATH_MAX];
    for (int i = 0; i < MAX_LINKS; i++) {
        ssize_t length = readlink(current, link, sizeof link);
        if (length <= 0)
            break;
        int kept = link[0] == '/' ? 0 : folder_length(current);
        char *next = string_format("%.*s%.*s", kept, current, (int)length, link);
        free(current);
        current = next;
    }
    return current;
}

// The descriptor of ours that `path` names, or -1. Replacing its file would lose other output.
static int own_descriptor(const char *path) {
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
        return STDOUT_FILENO;
    if (strcmp(path, "/dev/stderr") == 0)
        return STDERR_FILENO;
    const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (strncmp(path, folders[i], strlen(folders[i])) == 0)
            return (int)strtol(path + strlen(folders[i]), NULL, 10);
    return -1;
}

static bool is_special(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

static int create_named(struct output *output) {
    char *name =
        string_format("%.*s.cachecheck-XXXXXX", folder_length(output->target), output->target);
    int fd = mkostemp(name, O_CLOEXEC);
    if (fd >= 0)
        output->temporary = name;
    else
        free(name);
    return fd;
}

// Such a file vanishes if we are killed. NFS and FAT have none, and only /proc can name one later.
static int create_unnamed(const struct output *output) {
    char *folder = string_format("%.*s.", folder_length(output->target), output->target);
    int fd =
        access("/proc/self/fd", X_OK) ? -1 : open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
    free(folder);
    return fd;
}

// A link cannot replace a file, so it goes to a name that is free, for rename to finish the job.
static bool give_name(struct output *output) {
    int placeholder = create_named(output);
    if (placeholder < 0)
        return false;
    close(placeholder);
    unlink(output->temporary);
    char unnamed[32];
    snprintf(unnamed, sizeof unnamed, "/proc/self/fd/%d", fileno(output->file));
    return linkat(AT_FDCWD, unnamed, AT_FDCWD, output->temporary, AT_SYMLINK_FOLLOW) == 0;
}

static int create_temporary(struct output *output) {
    struct stat old;
    bool exists = stat(output->name, &old) == 0;
    if (!exists && (errno != ENOENT || !*output->name))
        return -1;
    if (exists && S_ISDIR(old.st_mode)) {
        errno = EISDIR;
        return -1;
    }
    if (exists && access(output->name, W_OK) != 0)
        return -1;
    output->target = follow_links(output->name);
    int fd = create_unnamed(output);
    if (fd < 0 && (fd = create_named(output)) < 0)
        return -1;
    mode_t mask = umask(0);
    umask(mask);
    fchmod(fd, exists ? old.st_mode & 0777 : 0666 & ~mask);
    return fd;
}

static int open_descriptor(struct output *output) {
    int own = own_descriptor(output->name);
    if (own >= 0) {
        fflush(stdout);
        return fcntl(own, F_DUPFD_CLOEXEC, 3);
    }
    if (is_special(output->name))
        return open(output->name, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    return create_temporary(output);
}

bool output_open(struct output *output, const char *path, struct error *error) {
    *output = (struct output){.name = path};
    int fd = open_descriptor(output);
    if (fd >= 0 && (output->file = fdopen(fd, "w")))
        return true;
    error_format_errno(error, "cannot write '%s'", path);
    if (fd >= 0)
        close(fd);
    output_abandon(output);
    return false;
}

bool output_check(const char *path, struct error *error) {
    // Opening a pipe would wait for its reader, and closing it would then end the reader's input.
    if (own_descriptor(path) < 0 && is_special(path))
        return access(path, W_OK) == 0 || error_set_errno(error, "cannot write '%s'", path);
    struct output output;
    if (!output_open(&output, path, error))
        return false;
    output_abandon(&output);
    return true;
}

bool output_would_replace(const char *path, const char *input) {
    struct stat a, b;
    return stat(path, &a) == 0 && stat(input, &b) == 0 && S_ISREG(a.st_mode) &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

// Otherwise a crash could leave the name on an empty file. Some file systems cannot do it.
static bool reach_disk(FILE *file) {
    return fsync(fileno(file)) == 0 || errno == EINVAL || errno == ENOSYS || errno == ENOTSUP;
}

bool output_close(struct output *output, struct error *error) {
    bool done =
        fflush(output->file) == 0 && !ferror(output->file) &&
        (!output->target || (reach_disk(output->file) && (output->temporary || give_name(output))));
    done &= fclose(output->file) == 0;
    output->file = NULL;
    if (done && output->temporary)
        done = rename(output->temporary, output->target) == 0;
    if (done) {
        free(output->temporary);
        output->temporary = NULL;
    } else {
        error_format_errno(error, "cannot write '%s'", output->name);
    }
    output_abandon(output);
    return done;
}

void output_abandon(struct output *output) {
    if (output->file)
        fclose(output->file);
    if (output->temporary)
        unlink(output->temporary);
    free(output->temporary);
    free(output->target);
    *output = (struct output){.name = output->name};
}

bool output_save(const char *path, const void *bytes, size_t size, struct error *error) {
    struct output output;
    if (!output_open(&output, path, error))
        return false;
    fwrite(bytes, 1, size, output.file);
    return output_close(&output, error);
}
