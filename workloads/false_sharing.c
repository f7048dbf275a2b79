// Two threads each add to a counter of their own, DISTANCE bytes from the other's. They share no
// data, but caches keep track of whole lines: while both counters are in one line, each thread's
// store takes that line away from the other.
#include "workload.h"

#include <pthread.h>
#include <stdatomic.h>

static size_t rounds;
static pthread_barrier_t start;

KERNEL void count_up(atomic_long *counter, size_t adds) {
    while (adds--)
        atomic_fetch_add(counter, 1);
}

static void *work(void *counter) {
    pthread_barrier_wait(&start);
    count_up(counter, rounds);
    return NULL;
}

int main(int argc, char **argv) {
    if (argc < 2 || argc > 3)
        usage("false_sharing DISTANCE [ROUNDS]");
    size_t distance = number(argc, argv, 1, 0, 1 << 20, 0) / sizeof(atomic_long);
    rounds = rounds_from(argc, argv, 2);
    atomic_long *counters = allocate_cold((distance + 1) * sizeof *counters);

    pthread_t threads[2];
    pthread_barrier_init(&start, NULL, 2);
    if (pthread_create(&threads[0], NULL, work, &counters[0]) ||
        pthread_create(&threads[1], NULL, work, &counters[distance])) {
        fputs("cannot start a thread\n", stderr);
        exit(1);
    }
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
    printf("%ld %ld\n", counters[0], counters[distance]);
    free(counters);
    return 0;
}
