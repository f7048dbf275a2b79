#include "support/tool.h"

#include "base/launch.h"
#include "base/text.h"
#include "base/vector.h"
#include "counters/timing/calibrate.h"
#include "trace/trace.h"

#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

static VECTOR(char *) kept;
static char *folder;
static pid_t folder_owner;

static const char *keep(char *text) {
    return *vector_push(&kept, text);
}

static int remove_entry(const char *path, const struct stat *status __attribute__((unused)),
                        int kind __attribute__((unused)), struct FTW *at __attribute__((unused))) {
    return remove(path);
}

static void remove_folder(void) {
    if (getpid() == folder_owner)
        nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_path(const char *name) {
    if (!folder) {
        folder = string_format("%s/tests/scratch-XXXXXX", BUILD_DIR);
        assert_non_null(mkdtemp(folder));
        folder_owner = getpid();
        atexit(remove_folder);
    }
    return keep(string_format("%s/%s", folder, name));
}

const char *scratch_file(const char *name, const char *content) {
    const char *path = scratch_path(name);
    FILE *file = fopen(path, "we");
    if (!file)
        fail_because("cannot write %s", path);
    fputs(content, file);
    assert_int_equal(fclose(file), 0);
    return path;
}

const char *file_content(const char *path) {
    FILE *file = fopen(path, "re");
    if (!file)
        fail_because("cannot read %s", path);
    char *content, piece[4096];
    size_t size;
    FILE *copy = open_memstream(&content, &size);
    for (size_t length; (length = fread(piece, 1, sizeof piece, file)) > 0;)
        fwrite(piece, 1, length, copy);
    fclose(copy);
    fclose(file);
    return keep(content);
}

struct run run_program(const char *const *argv) {
    const char *out = scratch_path(".out"), *err = scratch_path(".err");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, 1, out, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_addopen(&actions, 2, err, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    pid_t pid;
    int failure = posix_spawnp(&pid, argv[0], &actions, NULL, (char *const *)argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (failure)
        fail_because("cannot run %s: %s", argv[0], strerror(failure));
    int status;
    assert_int_equal(waitpid(pid, &status, 0), pid);
    return (struct run){ending_from_wait(status).status, file_content(out), file_content(err)};
}

struct run run_shell(const char *format, ...) {
    char *line;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&line, format, arguments);
    va_end(arguments);
    assert_true(length >= 0);
    setenv("CACHECHECK", CACHECHECK, 1);
    return run_program((const char *[]){"sh", "-c", keep(line), NULL});
}

void assert_fits_80_columns(const char *text) {
    while (*text) {
        size_t length = strcspn(text, "\n");
        const char *line = keep(strndup(text, length));
        if (text_width(line) > 80)
            fail_because("this line is wider than 80 columns:\n%s", line);
        text += length + (text[length] == '\n');
    }
}

bool is_installed(const char *program) {
    return run_shell("command -v %s", program).status == 0;
}

void need_translator(void) {
    if (trace_default_engine() != ENGINE_TRANSLATE)
        skip_because("only x86-64 and AArch64 have the translate engine");
}

bool has_compiler(void) {
    return !strcmp(ARCH, "x86_64") || !strcmp(ARCH, "aarch64");
}

void need_timing(void) {
    need_translator();
    struct error refusal;
    if (!timing_check_possible(&refusal))
        skip_because("%s", refusal.message);
}

void need_x86_64_programs(void) {
    if (strcmp(ARCH, "x86_64") != 0)
        skip_because("its program is written for x86-64");
}
