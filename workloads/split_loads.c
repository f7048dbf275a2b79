// Loads 8 bytes at the same OFFSET in each of 32 lines. A load that runs over the end of its line
// needs two lookups. Each address depends on the value just loaded, which is 0, so the time of a
// step is the load's latency.
#include "workload.h"

enum {
    LINES = 32,
};

KERNEL size_t load_at_offset(const char *first, size_t line, size_t rounds) {
    size_t value = 0;
    while (rounds--)
        for (const char *at = first; at < first + LINES * line; at += line)
            memcpy(&value, at + value, 8);
    return value;
}

int main(int argc, char **argv) {
    if (argc < 3 || argc > 4)
        usage("split_loads LINE OFFSET [ROUNDS]");
    size_t line = number(argc, argv, 1, 8, 4096, 0), offset = number(argc, argv, 2, 0, line - 1, 0);
    char *array = allocate_cold((LINES + 1) * line);
    size_t value = load_at_offset(array + offset, line, rounds_from(argc, argv, 3));
    free(array);
    return value != 0;
}
