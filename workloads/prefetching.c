// Reads one byte in each line of an array, or in every other line, in one of these orders:
//
//   forward     each line, from the first
//   backward    each line, from the last
//   skipping    every other line, from the first
//   scattered   every other line, in an order that is hard to guess
//
// Each address depends on the byte just loaded, which is 0, so the processor cannot overlap the
// loads. Only a prefetcher can hide their latency.
#include "workload.h"

KERNEL size_t walk(const unsigned char *array, size_t bytes, size_t at, size_t step,
                   size_t visits) {
    size_t zero = 0;
    while (visits--) {
        zero = array[at + zero];
        at += step;
        at -= at >= bytes ? bytes : 0;
    }
    return zero;
}

int main(int argc, char **argv) {
    int backward = chosen(argc, argv, "backward"), scattered = chosen(argc, argv, "scattered");
    int skips = scattered || chosen(argc, argv, "skipping");
    if (argc < 4 || argc > 5 || !(skips || backward || chosen(argc, argv, "forward")))
        usage("prefetching forward|backward|skipping|scattered BYTES LINE [ROUNDS]");
    size_t stride = number(argc, argv, 3, 1, 4096, 0) * (skips ? 2 : 1);
    size_t count = number(argc, argv, 2, stride, MOST, 0) / stride, bytes = count * stride;
    size_t step = stride * (backward ? count - 1 : scattered ? scattering_step(count) : 1);
    unsigned char *array = allocate_cold(bytes);
    size_t zero = walk(array, bytes, backward ? step : 0, step, count * rounds_from(argc, argv, 4));
    free(array);
    return zero != 0;
}
