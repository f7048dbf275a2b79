// C += A B for matrices of doubles, with the three loops in any order, or in tiles. The size is N
// for square matrices, or IxJxK for the lengths of the three loops. IxJxK/T has tiles of T x T.
//
// When the innermost loop is too long for the cache, it alone matters. With E elements to a line, a
// walk along a row misses once in E steps, a walk down a column misses at every step, and an
// element that stays put is kept in a register.
#include "workload.h"

enum {
    TILE = 16, // three tiles of 16 x 16 doubles take 6K
};

#define MATRICES                                                                                   \
    size_t ni, size_t nj, size_t nk, double a[ni][nk], double b[nk][nj], double c[ni][nj]

// Along a row of A and down a column of B: 1/E + 1 misses a step.
KERNEL void multiply_ijk(MATRICES) {
    for (size_t i = 0; i < ni; i++)
        for (size_t j = 0; j < nj; j++) {
            double sum = 0;
            for (size_t k = 0; k < nk; k++)
                sum += a[i][k] * b[k][j];
            c[i][j] += sum;
        }
}

KERNEL void multiply_jik(MATRICES) {
    for (size_t j = 0; j < nj; j++)
        for (size_t i = 0; i < ni; i++) {
            double sum = 0;
            for (size_t k = 0; k < nk; k++)
                sum += a[i][k] * b[k][j];
            c[i][j] += sum;
        }
}

// Along a row of B and a row of C: 2/E misses a step.
KERNEL void multiply_kij(MATRICES) {
    for (size_t k = 0; k < nk; k++)
        for (size_t i = 0; i < ni; i++) {
            double factor = a[i][k];
            for (size_t j = 0; j < nj; j++)
                c[i][j] += factor * b[k][j];
        }
}

KERNEL void multiply_ikj(MATRICES) {
    for (size_t i = 0; i < ni; i++)
        for (size_t k = 0; k < nk; k++) {
            double factor = a[i][k];
            for (size_t j = 0; j < nj; j++)
                c[i][j] += factor * b[k][j];
        }
}

// Down a column of A and a column of C: 2 misses a step.
KERNEL void multiply_jki(MATRICES) {
    for (size_t j = 0; j < nj; j++)
        for (size_t k = 0; k < nk; k++) {
            double factor = b[k][j];
            for (size_t i = 0; i < ni; i++)
                c[i][j] += a[i][k] * factor;
        }
}

KERNEL void multiply_kji(MATRICES) {
    for (size_t k = 0; k < nk; k++)
        for (size_t j = 0; j < nj; j++) {
            double factor = b[k][j];
            for (size_t i = 0; i < ni; i++)
                c[i][j] += a[i][k] * factor;
        }
}

static inline size_t tile_end(size_t start, size_t tile, size_t n) {
    return start + tile < n ? start + tile : n;
}

// A tile of C stays in the cache while tiles of A and B pass through: 2/(E tile) misses a step.
KERNEL void multiply_tiled(MATRICES, size_t tile) {
    for (size_t i0 = 0; i0 < ni; i0 += tile)
        for (size_t j0 = 0; j0 < nj; j0 += tile)
            for (size_t k0 = 0; k0 < nk; k0 += tile) {
                size_t i1 = tile_end(i0, tile, ni), j1 = tile_end(j0, tile, nj);
                size_t k1 = tile_end(k0, tile, nk);
                for (size_t i = i0; i < i1; i++)
                    for (size_t k = k0; k < k1; k++) {
                        double factor = a[i][k];
                        for (size_t j = j0; j < j1; j++)
                            c[i][j] += factor * b[k][j];
                    }
            }
}

static const struct order {
    const char *name;
    void (*multiply)(MATRICES);
} orders[] = {
    {"ijk", multiply_ijk}, {"jik", multiply_jik}, {"kij", multiply_kij}, {"ikj", multiply_ikj},
    {"jki", multiply_jki}, {"kji", multiply_kji}, {"tiled", NULL},       {NULL, NULL},
};

static void fill(size_t rows, size_t columns, double matrix[rows][columns]) {
    for (size_t row = 0; row < rows; row++)
        for (size_t column = 0; column < columns; column++)
            matrix[row][column] = (double)(row + column);
}

int main(int argc, char **argv) {
    const struct order *order = orders;
    while (order->name && !chosen(argc, argv, order->name))
        order++;
    if (argc < 3 || argc > 4 || !order->name)
        usage("matrix_multiply ijk|jik|kij|ikj|jki|kji|tiled N|IxJxK[/T] [ROUNDS]");
    size_t ni, nj, nk, tile = TILE, rounds = rounds_from(argc, argv, 3);
    if (sscanf(argv[2], "%5zux%5zux%5zu/%5zu", &ni, &nj, &nk, &tile) < 3 || !ni || !nj || !nk ||
        !tile)
        ni = nj = nk = number(argc, argv, 2, 1, 1 << 16, 0);

    double(*a)[nk] = allocate(sizeof(double[ni][nk]));
    double(*b)[nj] = allocate(sizeof(double[nk][nj]));
    double(*c)[nj] = allocate(sizeof(double[ni][nj]));
    fill(ni, nk, a);
    fill(nk, nj, b);
    fill(ni, nj, c);

    for (size_t round = 0; round < rounds; round++)
        if (order->multiply)
            order->multiply(ni, nj, nk, a, b, c);
        else
            multiply_tiled(ni, nj, nk, a, b, c, tile);
    printf("%.0f\n", c[ni - 1][nj - 1]);
    free(a);
    free(b);
    free(c);
    return 0;
}
