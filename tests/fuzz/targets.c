#include "fuzz/targets.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

const struct fuzz_target fuzz_targets[] = {
    {"text-trace", fuzz_text_trace},
    {"native-trace", fuzz_native_trace},
    {"records", fuzz_records},
    {"keys", fuzz_keys},
    {"machine-file", fuzz_machine_file},
    {"perf-stat", fuzz_perf_stat},
    {"perf-script", fuzz_perf_script},
    {"result", fuzz_result},
    {0},
};

void fuzz_run(const struct fuzz_target *target, const uint8_t *bytes, size_t size) {
    setenv("PATH", "/nonexistent", 1); // a page's plots would start gnuplot for each input
    unsetenv("DEBUGINFOD_URLS");
    char *text = memcpy(memory_new(size + 1, 1), bytes, size);
    target->run(&(struct fuzz_input){(const uint8_t *)text, size, text});
    free(text);
}

const char *fuzz_file(const void *bytes, size_t size) {
    static char path[32];
    static int file;
    if (!*path) {
        file = memfd_create("input", MFD_CLOEXEC);
        snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    }
    expect(ftruncate(file, 0) == 0 && pwrite(file, bytes, size, 0) == (ssize_t)size);
    return path;
}

FILE *fuzz_nowhere(void) {
    static FILE *nowhere;
    return nowhere ?: (nowhere = fopen("/dev/null", "we"));
}
