// Visits every line of an array, in a scattered order that is the same in each round.
//
// Each address depends on the byte just loaded, which is 0, so the processor cannot overlap the
// loads, and the time of a visit is the latency of the level that holds the array.
#include "workload.h"

// Some prefetchers learn the two strides of a scattering step. So the lines of each whole page also
// change places, by a hash of the page's number.
static inline size_t shuffled(size_t at, size_t bytes) {
    unsigned page = (unsigned)(at / 4096), hash = page * page * 0x9e3779b1 >> 26;
    return at ^ ((hash * 64) & -(unsigned)((at | 4095) < bytes));
}

KERNEL size_t visit_lines(const unsigned char *array, size_t bytes, size_t step, size_t visits) {
    size_t at = 0, zero = 0;
    while (visits--) {
        zero = array[shuffled(at, bytes) + zero];
        at += step;
        at -= at >= bytes ? bytes : 0;
    }
    return zero;
}

int main(int argc, char **argv) {
    if (argc < 3 || argc > 4)
        usage("working_set BYTES LINE [ROUNDS]");
    size_t line = number(argc, argv, 2, 1, 4096, 0);
    size_t lines = number(argc, argv, 1, line, MOST, 0) / line, bytes = lines * line;
    unsigned char *array = allocate_cold(bytes);
    size_t end = visit_lines(array, bytes, scattering_step(lines) * line,
                             lines * rounds_from(argc, argv, 3));
    free(array);
    return end != 0;
}
