// Sums an N x N matrix of doubles, row by row or column by column.
//
// C stores a matrix row after row. A walk along a row uses all of a cache line before it moves on.
// A walk down a column uses one element of each line, and needs that line again N accesses later.
#include "workload.h"

KERNEL double sum_rows(size_t n, const double matrix[n][n]) {
    double sum = 0;
    for (size_t row = 0; row < n; row++)
        for (size_t column = 0; column < n; column++)
            sum += matrix[row][column];
    return sum;
}

KERNEL double sum_columns(size_t n, const double matrix[n][n]) {
    double sum = 0;
    for (size_t column = 0; column < n; column++)
        for (size_t row = 0; row < n; row++)
            sum += matrix[row][column];
    return sum;
}

int main(int argc, char **argv) {
    int by_rows = chosen(argc, argv, "rows");
    if (argc < 3 || argc > 4 || !(by_rows || chosen(argc, argv, "columns")))
        usage("rows_columns rows|columns N [ROUNDS]");
    size_t n = number(argc, argv, 2, 1, 1 << 16, 0), rounds = rounds_from(argc, argv, 3);

    double(*matrix)[n] = allocate(sizeof(double[n][n]));
    for (size_t row = 0; row < n; row++)
        for (size_t column = 0; column < n; column++)
            matrix[row][column] = (double)(row + column);

    double sum = 0;
    for (size_t round = 0; round < rounds; round++, next_round())
        sum += by_rows ? sum_rows(n, matrix) : sum_columns(n, matrix);
    printf("%.0f\n", sum);
    free(matrix);
    return 0;
}
