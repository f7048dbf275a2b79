// Reads COUNT places that lie STRIDE bytes apart, in the same order in each round. With a stride of
// one line they spread over all cache sets. With a stride of sets x line they share one.
#include "workload.h"

KERNEL long read_lines(const char *array, size_t count, size_t stride, size_t rounds) {
    long sum = 0;
    for (; rounds--; next_round())
        for (size_t i = 0; i < count; i++)
            sum += array[i * stride];
    return sum;
}

int main(int argc, char **argv) {
    if (argc < 3 || argc > 4)
        usage("miss_classes COUNT STRIDE [ROUNDS]");
    size_t stride = number(argc, argv, 2, 1, 1 << 20, 0);
    size_t count = number(argc, argv, 1, 1, MOST / stride, 0);
    char *array = allocate_cold(count * stride);
    long sum = read_lines(array, count, stride, rounds_from(argc, argv, 3));
    free(array);
    return sum != 0;
}
