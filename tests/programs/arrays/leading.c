// build: cc -O1 -g
// Uses the start of a large array as a matrix of 32 by 32, as the CS:APP cache lab does.
int A[256][256];

__attribute__((noinline)) void fill(int n, volatile int matrix[n][n]) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            matrix[i][j] = i + j;
}

int main(int argc, char **argv) {
    (void)argv;
    fill(31 + argc, (void *)A);
    return 0;
}
