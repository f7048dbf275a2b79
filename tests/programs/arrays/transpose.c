// build: cc -O1 -g
// Transposes 32 x 32 ints in tiles of the given side, as in the CS:APP cache lab.
#include <stdlib.h>

enum {
    N = 32
};

int A[N][N] __attribute__((aligned(1024))), B[N][N] __attribute__((aligned(1024)));

__attribute__((noinline)) void transpose(int tile) {
    for (int top = 0; top < N; top += tile)
        for (int left = 0; left < N; left += tile)
            for (int i = top; i < top + tile; i++)
                for (int j = left; j < left + tile; j++)
                    B[j][i] = A[i][j];
}

int main(int argc, char **argv) {
    transpose(argc > 1 ? (int)strtol(argv[1], NULL, 10) : N);
    return 0;
}
