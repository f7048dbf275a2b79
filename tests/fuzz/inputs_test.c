// Gives each fuzzing target its seeds, and the inputs on which it once failed. Some of those show
// a fault only under "make test-sanitized".
#include "fuzz/targets.h"
#include "support/test.h"

#include <glob.h>

static void survives_its_inputs(void **state) {
    const struct fuzz_target *target = *state;
    char *pattern = string_format(SOURCE_DIR "/tests/fuzz/inputs/%s/*", target->name);
    glob_t paths;
    assert_int_equal(glob(pattern, 0, NULL, &paths), 0);
    for (char **path = paths.gl_pathv; *path; path++) {
        static uint8_t bytes[1 << 16];
        FILE *file = fopen(*path, "re");
        assert_non_null(file);
        size_t size = fread(bytes, 1, sizeof bytes, file);
        assert_true(feof(file));
        fclose(file);
        print_message("%s\n", basename(*path));
        fuzz_run(target, bytes, size);
    }
    globfree(&paths);
    free(pattern);
}

ADD_TESTS {
    for (const struct fuzz_target *target = fuzz_targets; target->name; target++)
        test_add(target->name, survives_its_inputs, (void *)target);
}
