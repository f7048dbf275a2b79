// The experiment whose hardware counts are published in the course notes cardel/notasUniversidad,
// written from their description: N rows of N ints behind an array of pointers, each filled with
// i + j, and then summed by rows or by columns. N is 10,000 there.
//
// It is built without optimisation, as that one was, so the loop variables live on the stack.
#include "workload.h"

static int **new_matrix(int n) {
    int **matrix = or_exit(malloc((size_t)n * sizeof *matrix));
    for (int i = 0; i < n; i++) {
        matrix[i] = or_exit(malloc((size_t)n * sizeof **matrix));
        for (int j = 0; j < n; j++)
            matrix[i][j] = i + j;
    }
    return matrix;
}

KERNEL long sum_rows(int **matrix, int n) {
    long sum = 0;
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            sum += matrix[i][j];
    return sum;
}

KERNEL long sum_columns(int **matrix, int n) {
    long sum = 0;
    for (int j = 0; j < n; j++)
        for (int i = 0; i < n; i++)
            sum += matrix[i][j];
    return sum;
}

int main(int argc, char **argv) {
    int by_rows = chosen(argc, argv, "rows");
    if (argc < 2 || argc > 3 || !(by_rows || chosen(argc, argv, "columns")))
        usage("published_sum rows|columns [N]");
    int n = (int)number(argc, argv, 2, 1, 1 << 16, 10000);
    int **matrix = new_matrix(n);
    printf("%ld\n", by_rows ? sum_rows(matrix, n) : sum_columns(matrix, n));
    for (int i = 0; i < n; i++)
        free(matrix[i]);
    free(matrix);
    return 0;
}
