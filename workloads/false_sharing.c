// Two threads each add to a counter of their own, DISTANCE bytes from the other's. They share no
// data, but caches keep track of whole lines: while both counters are in one line, each thread's
// store takes that line away from the other.
#define _GNU_SOURCE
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

// Runs the thread on the first CPU that it may use, or on the last.
static pthread_t start_on(int last, atomic_long *counter) {
    cpu_set_t allowed, one;
    size_t cpu = CPU_SETSIZE;
    sched_getaffinity(0, sizeof allowed, &allowed);
    for (size_t i = 0; i < CPU_SETSIZE; i++)
        if (CPU_ISSET(i, &allowed) && (last || cpu == CPU_SETSIZE))
            cpu = i;
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    pthread_t thread;
    if (pthread_create(&thread, NULL, work, counter)) {
        fputs("cannot start a thread\n", stderr);
        exit(1);
    }
    pthread_setaffinity_np(thread, sizeof one, &one);
    return thread;
}

int main(int argc, char **argv) {
    if (argc < 2 || argc > 3)
        usage("false_sharing DISTANCE [ROUNDS]");
    size_t distance = number(argc, argv, 1, 0, 1 << 20, 0) / sizeof(atomic_long);
    rounds = rounds_from(argc, argv, 2);
    atomic_long *counters = allocate_cold((distance + 1) * sizeof *counters);

    pthread_barrier_init(&start, NULL, 2);
    pthread_t first = start_on(0, &counters[0]), second = start_on(1, &counters[distance]);
    pthread_join(first, NULL);
    pthread_join(second, NULL);
    printf("%ld %ld\n", counters[0], counters[distance]);
    free(counters);
    return 0;
}
