// build: cc -O1 -g -fno-optimize-sibling-calls
// Walks the columns of a 256 x 256 array once from `once`, and twice through `recurse`.
//
// A row is 2,048 bytes, so a column falls into 2 of the generic machine's 64 sets, and each of a
// walk's 65,536 loads misses.
_Alignas(4096) volatile long grid[256][256];

static inline __attribute__((always_inline)) long element(int row, int column) {
    return grid[row][column]; // the tests know this as line 9
}

__attribute__((noinline)) long walk(void) {
    long sum = 0;
    for (int column = 0; column < 256; column++)
        for (int row = 0; row < 256; row++)
            sum += element(row, column);
    return sum;
}

__attribute__((noinline)) long once(void) {
    return walk() + 1;
}

__attribute__((noinline)) long recurse(int depth) {
    return depth ? walk() + recurse(depth - 1) : 0;
}

static __attribute__((noinline)) int descend(int depth) {
    volatile int left = depth;
    return left ? descend(left - 1) + left - depth : 0;
}

// With an argument, it only calls 1,000 deep.
int main(int argc, char **argv) {
    (void)argv;
    return argc > 1 ? descend(1000) : once() + recurse(2) != 1;
}
