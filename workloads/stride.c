// Reads 8 bytes in every STRIDE bytes of an array. A cache fetches whole lines, so a stride shorter
// than a line shares each miss among several reads.
#include "workload.h"

KERNEL long sum_strided(const long *array, size_t count, size_t step) {
    long sum = 0;
    for (size_t i = 0; i < count; i += step)
        sum += array[i];
    return sum;
}

int main(int argc, char **argv) {
    if (argc < 3 || argc > 4)
        usage("stride BYTES STRIDE [ROUNDS]");
    size_t bytes = number(argc, argv, 1, 8, MOST, 0), stride = number(argc, argv, 2, 8, MOST, 0);
    long *array = allocate_cold(bytes), sum = 0;
    for (size_t rounds = rounds_from(argc, argv, 3); rounds--; next_round())
        sum += sum_strided(array, bytes / sizeof *array, stride / sizeof *array);
    free(array);
    return sum != 0;
}
