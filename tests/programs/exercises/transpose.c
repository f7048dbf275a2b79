// build: gcc -O0 -g -pthread
// Transposes 32 x 32 ints row by row, as the CS:APP cache lab's first attempt does. With an
// argument it does so in a second thread.
#include <pthread.h>

static _Alignas(1024) int a[32][32], b[32][32];

static void *transpose(void *unused) {
    for (int i = 0; i < 32; i++)
        for (int j = 0; j < 32; j++)
            b[j][i] = a[i][j];
    return unused;
}

int main(int argc, char **argv) {
    pthread_t thread;
    for (int i = 32; i--;)
        for (int j = 0; j < 32; j++)
            a[i][j] = i + j;
    if (argc > 1 && pthread_create(&thread, NULL, transpose, argv) == 0)
        pthread_join(thread, NULL);
    else
        transpose(argv);
    return b[1][2] != 3;
}
