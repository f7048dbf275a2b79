// Sums a matrix by columns. Each row has WIDTH bytes of data and then PADDING unused ones.
//
// An address picks its cache set by its middle bits. If rows start a large power of two apart, a
// whole column has the same middle bits and must share the few ways of one set.
#include "workload.h"

KERNEL long sum_columns(const long *matrix, size_t rows, size_t columns, size_t pitch) {
    long sum = 0;
    for (size_t column = 0; column < columns; column++)
        for (size_t row = 0; row < rows; row++)
            sum += matrix[row * pitch + column];
    return sum;
}

int main(int argc, char **argv) {
    if (argc < 4 || argc > 5)
        usage("conflicts ROWS WIDTH PADDING [ROUNDS]");
    size_t rows = number(argc, argv, 1, 1, 1 << 16, 0);
    size_t columns = number(argc, argv, 2, 8, 1 << 20, 0) / sizeof(long);
    size_t pitch = columns + number(argc, argv, 3, 0, 1 << 20, 0) / sizeof(long);
    long *matrix = allocate_cold(rows * pitch * sizeof(long)), sum = 0;
    for (size_t rounds = rounds_from(argc, argv, 4); rounds--; next_round())
        sum += sum_columns(matrix, rows, columns, pitch);
    free(matrix);
    return sum != 0;
}
