// Transposes a matrix row by row, then in blocks.
#include "../pair.h"

enum {
    SIZE = 2000,
    BLOCK = 16,
    PASSES = 11
};

KERNEL void transpose(uint32_t (*from)[SIZE], uint32_t (*to)[SIZE], int block) {
    for (int top = 0; top < SIZE; top += block)
        for (int left = 0; left < SIZE; left += block)
            for (int row = top; row < top + block; row++)
                for (int column = left; column < left + block; column++)
                    to[column][row] = from[row][column];
}

static uint64_t run(bool after) {
    uint32_t(*a)[SIZE] = allocate(SIZE * sizeof *a);
    uint32_t(*b)[SIZE] = allocate(SIZE * sizeof *b);
    for (uint32_t row = 0; row < SIZE; row++)
        for (uint32_t column = 0; column < SIZE; column++)
            a[row][column] = row * SIZE + column;
    for (int pass = 0; pass < PASSES; pass++)
        transpose(pass % 2 ? b : a, pass % 2 ? a : b, after ? BLOCK : SIZE);
    uint64_t hash = 0;
    for (uint32_t row = 0; row < SIZE; row++)
        hash = hash * 31 + b[row][row * 7 % SIZE];
    return hash;
}
