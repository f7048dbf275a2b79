#include "base/output.h"
#include "support/tool.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static struct error error;

static bool save(const char *path, const char *content) {
    struct output output;
    if (!output_open(&output, path, &error))
        return false;
    fputs(content, output.file);
    return output_close(&output, &error);
}

static void assert_no_temporary_file(void) {
    assert_null(strstr(run_shell("ls -A '%s'", scratch_path("")).out, ".cachecheck-"));
}

static mode_t mode_of(const char *path) {
    struct stat status;
    assert_int_equal(lstat(path, &status), 0);
    return status.st_mode;
}

TEST(the_old_file_stands_until_the_new_one_is_whole) {
    const char *path = scratch_file("replaced", "old");
    chmod(path, 0640);
    struct output output;
    assert_succeeds(output_open(&output, path, &error), &error);
    fputs("new", output.file);
    fflush(output.file);
    assert_string_equal(file_content(path), "old");
    assert_succeeds(output_close(&output, &error), &error);
    assert_string_equal(file_content(path), "new");
    assert_int_equal(mode_of(path) & 0777, 0640);
    assert_no_temporary_file();
}

TEST(a_failed_write_keeps_the_old_file) {
    const char *path = scratch_file("kept", "old");
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, before.rlim_max});
    bool saved = save(path, "longer than the limit");
    setrlimit(RLIMIT_FSIZE, &before);
    assert_false(saved);
    assert_contains(error.message, "File too large");
    assert_string_equal(file_content(path), "old");
    assert_no_temporary_file();
}

TEST(a_link_stays_and_its_target_is_written) {
    const char *link = scratch_path("link");
    assert_int_equal(symlink("target", link), 0);
    assert_succeeds(save(link, "first") && save(link, "second"), &error);
    assert_true(S_ISLNK(mode_of(link)));
    assert_string_equal(file_content(scratch_path("target")), "second");
}

TEST(a_pipe_is_written_to) {
    const char *path = scratch_path("pipe");
    assert_int_equal(mkfifo(path, 0600), 0);
    assert_succeeds(output_check(path, &error), &error); // with no reader yet
    int reader = open(path, O_RDONLY | O_NONBLOCK);
    assert_succeeds(save(path, "through"), &error);
    char received[16] = "";
    assert_int_equal(read(reader, received, sizeof received - 1), 7);
    assert_string_equal(received, "through");
    assert_true(S_ISFIFO(mode_of(path)));
    close(reader);
}

TEST(a_check_finds_bad_paths_and_leaves_nothing) {
    assert_false(output_check(scratch_path("no/folder"), &error));
    assert_contains(error.message, "No such file");
    assert_false(output_check(scratch_path(""), &error));
    assert_contains(error.message, "Is a directory");
    assert_false(output_check("", &error));
    assert_succeeds(output_check(scratch_path("fresh"), &error), &error);
    assert_int_equal(access(scratch_path("fresh"), F_OK), -1);
    assert_no_temporary_file();
}
