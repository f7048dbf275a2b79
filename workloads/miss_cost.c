// Reads one byte of every line of an array: in a scattered order, with or without waiting for the
// read before, or in the order of their addresses.
#include "workload.h"

// A multiplier of 4n + 1 leads through every line once, if their number is a power of two. With 1,
// it takes them in order.
enum {
    SCATTERING = 1664525,
};

// The byte just loaded is 0, but the processor cannot know the next address without it.
KERNEL size_t read_chained(const unsigned char *array, size_t bytes, size_t line, size_t multiplier,
                           size_t reads) {
    size_t zero = 0;
    for (size_t at = 0; reads--; at = (at * multiplier + line) & (bytes - 1))
        zero = array[at + zero];
    return zero;
}

KERNEL size_t read_freely(const unsigned char *array, size_t bytes, size_t line, size_t multiplier,
                          size_t reads) {
    size_t sum = 0;
    for (size_t at = 0; reads--; at = (at * multiplier + line) & (bytes - 1))
        sum += array[at];
    return sum;
}

int main(int argc, char **argv) {
    int chained = chosen(argc, argv, "chained"), ordered = chosen(argc, argv, "ordered");
    if (argc < 4 || argc > 5 || !(chained || ordered || chosen(argc, argv, "independent")))
        usage("miss_cost chained|independent|ordered BYTES LINE [ROUNDS]");
    size_t line = number(argc, argv, 3, 1, 4096, 0), bytes = number(argc, argv, 2, line, MOST, 0);
    if (bytes & (bytes - 1) || line & (line - 1))
        usage("miss_cost ORDER BYTES LINE [ROUNDS], where BYTES and LINE are powers of two");
    size_t reads = bytes / line * rounds_from(argc, argv, 4), multiplier = ordered ? 1 : SCATTERING;
    unsigned char *array = allocate_cold(bytes);
    size_t sum = chained ? read_chained(array, bytes, line, multiplier, reads)
                         : read_freely(array, bytes, line, multiplier, reads);
    free(array);
    return sum != 0;
}
