// Sums the columns of a matrix whose rows are 4K long, so that a column falls into one set of L1.
// Then each row is padded by a line.
#include "../pair.h"

enum {
    ROWS = 256,
    COLUMNS = 512,
    PASSES = 400
};

KERNEL uint64_t largest_column(const uint64_t *matrix, size_t pitch) {
    uint64_t largest = 0;
    for (size_t column = 0; column < COLUMNS; column++) {
        uint64_t sum = 0;
        for (size_t row = 0; row < ROWS; row++)
            sum += matrix[row * pitch + column];
        largest = sum > largest ? sum : largest;
    }
    return largest;
}

static uint64_t run(bool after) {
    size_t pitch = after ? COLUMNS + 8 : COLUMNS;
    uint64_t *matrix = allocate(ROWS * pitch * sizeof *matrix), state = 1, sum = 0;
    for (size_t row = 0; row < ROWS; row++)
        for (size_t column = 0; column < COLUMNS; column++)
            matrix[row * pitch + column] = next_random(&state);
    for (int pass = 0; pass < PASSES; pass++)
        sum += largest_column(matrix, pitch);
    return sum;
}
