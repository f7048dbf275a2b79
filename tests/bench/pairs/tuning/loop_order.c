// Sums a matrix by columns, then by rows.
#include "../pair.h"

enum {
    SIZE = 2500,
    PASSES = 8
};

KERNEL uint64_t by_columns(uint32_t (*matrix)[SIZE]) {
    uint64_t sum = 0;
    for (int column = 0; column < SIZE; column++)
        for (int row = 0; row < SIZE; row++)
            sum += matrix[row][column];
    return sum;
}

KERNEL uint64_t by_rows(uint32_t (*matrix)[SIZE]) {
    uint64_t sum = 0;
    for (int row = 0; row < SIZE; row++)
        for (int column = 0; column < SIZE; column++)
            sum += matrix[row][column];
    return sum;
}

static uint64_t run(bool after) {
    uint32_t(*matrix)[SIZE] = allocate(SIZE * sizeof *matrix);
    for (uint32_t row = 0; row < SIZE; row++)
        for (uint32_t column = 0; column < SIZE; column++)
            matrix[row][column] = row ^ column;
    uint64_t sum = 0;
    for (int pass = 0; pass < PASSES; pass++)
        sum += after ? by_rows(matrix) : by_columns(matrix);
    return sum;
}
