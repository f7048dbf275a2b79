// Stands in for the C library's fsync, to see when a file is put on disk.
#include "base/output.h"
#include "support/tool.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static struct error error;
static int failure;
static off_t synced_size;
static const char *content_at_sync;

int fsync(int fd) {
    struct stat status;
    synced_size = fstat(fd, &status) == 0 ? status.st_size : -1;
    content_at_sync = file_content(scratch_path("file"));
    errno = failure;
    return failure ? -1 : 0;
}

static bool replace_when_fsync_gives(int cause) {
    failure = cause;
    return output_save(scratch_file("file", "old"), "newer", 5, &error);
}

TEST(every_byte_is_on_disk_before_the_name_changes) {
    assert_succeeds(replace_when_fsync_gives(0), &error);
    assert_int_equal(synced_size, 5);
    assert_string_equal(content_at_sync, "old");
    assert_string_equal(file_content(scratch_path("file")), "newer");
}

TEST(a_disk_that_fails_late_leaves_the_old_file) {
    assert_false(replace_when_fsync_gives(EIO));
    assert_contains(error.message, strerror(EIO));
    assert_string_equal(file_content(scratch_path("file")), "old");
}

TEST(a_file_system_without_fsync_is_still_written) {
    assert_succeeds(replace_when_fsync_gives(EINVAL), &error);
    assert_string_equal(file_content(scratch_path("file")), "newer");
}
