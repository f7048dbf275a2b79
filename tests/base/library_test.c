#include "base/library.h"
#include "support/tool.h"

#include <math.h>

TEST(a_function_is_found_in_its_library) {
    static struct library libm = {.name = "libm.so.6"};
    assert_true(LIBRARY_FUNCTION(&libm, sqrt)(49) == 7);
}

TEST(a_broken_library_stops_only_the_commands_that_need_it) {
    scratch_file("libarchive.so.13", "not a library");
    const char *trace = scratch_file("one.trace", " L 1000,4\n"), *folder = scratch_path("");
    struct run run = run_shell("LD_LIBRARY_PATH='%s' \"$CACHECHECK\" --version", folder);
    assert_status(run, 0);
    run = run_shell("LD_LIBRARY_PATH='%s' \"$CACHECHECK\" sim --trace '%s'", folder, trace);
    assert_status(run, 125);
    assert_contains(run.err, "cannot load a library");
    assert_contains(run.err, "libarchive.so.13");
}
