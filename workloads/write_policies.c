// Two ways to write to an array of BYTES bytes, 8 bytes in every STRIDE:
//
//   update   adds 1, which is a load and then a store
//   sparse   only stores
#include "workload.h"

KERNEL void update(long *array, size_t count, size_t step, size_t rounds) {
    for (; rounds--; next_round())
        for (size_t i = 0; i < count; i += step)
            array[i] += 1;
}

KERNEL void sparse(long *array, size_t count, size_t step, size_t rounds) {
    for (; rounds--; next_round())
        for (size_t i = 0; i < count; i += step)
            array[i] = (long)rounds;
}

int main(int argc, char **argv) {
    int updating = chosen(argc, argv, "update");
    if (argc < 4 || argc > 5 || !(updating || chosen(argc, argv, "sparse")))
        usage("write_policies update|sparse BYTES STRIDE [ROUNDS]");
    size_t bytes = number(argc, argv, 2, 8, MOST, 0), stride = number(argc, argv, 3, 8, MOST, 0);
    long *array = allocate_cold(bytes);
    (updating ? update : sparse)(array, bytes / sizeof *array, stride / sizeof *array,
                                 rounds_from(argc, argv, 4));
    free(array);
    return 0;
}
