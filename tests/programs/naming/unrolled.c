// build: cc -O2 -g -fno-tree-vectorize
// Each of four copies of one load strides four rows of 2,048 bytes.
static volatile long grid[256][256];

int main(void) {
    long sum = 0;
    for (int column = 0; column < 256; column++)
#pragma GCC unroll 4
        for (int row = 0; row < 256; row++)
            sum += grid[row][column];
    return (int)sum;
}
