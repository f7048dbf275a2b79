// Multiplies a few rows by a large matrix, whole and then in tiles.
#include "../pair.h"

enum {
    ROWS = 24,
    SIZE = 1400,
    TILE = 40
};

KERNEL void multiply(double (*a)[SIZE], double (*b)[SIZE], double (*c)[SIZE], int tile) {
    for (int first_k = 0; first_k < SIZE; first_k += tile)
        for (int first_j = 0; first_j < SIZE; first_j += tile)
            for (int i = 0; i < ROWS; i++)
                for (int j = first_j; j < first_j + tile; j++) {
                    double sum = c[i][j];
                    for (int k = first_k; k < first_k + tile; k++)
                        sum += a[i][k] * b[k][j];
                    c[i][j] = sum;
                }
}

static uint64_t run(bool after) {
    double(*a)[SIZE] = allocate(ROWS * sizeof *a);
    double(*b)[SIZE] = allocate(SIZE * sizeof *b);
    double(*c)[SIZE] = allocate(ROWS * sizeof *c);
    for (int i = 0; i < SIZE; i++)
        for (int j = 0; j < SIZE; j++)
            b[i][j] = (i ^ j) & 15;
    memcpy(a, b, ROWS * sizeof *a);
    multiply(a, b, c, after ? TILE : SIZE);
    uint64_t hash = 0;
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < SIZE; j++)
            hash = hash * 31 + (uint64_t)c[i][j];
    return hash;
}
