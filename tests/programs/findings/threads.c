// build: cc -O2 -g -pthread
// Two threads that share lines in a known way, chosen by name.
#include <pthread.h>
#include <string.h>

enum {
    ROUNDS = 50000
};

static struct {
    _Alignas(64) volatile long total;
    volatile long own[2];
} counts;
static volatile long cells[1 << 16];
static _Alignas(64) pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t start;
static const char *way;

static int is(const char *name) {
    return strcmp(way, name) == 0;
}

static void add(long self, long own_every, long total_every) {
    for (long round = 0; round < ROUNDS; round++) {
        if (own_every && round % own_every == 0)
            counts.own[self]++;
        if (total_every && round % total_every == 0)
            counts.total++;
    }
}

static void *work(void *word) {
    long self = (volatile long *)word - counts.own;
    pthread_barrier_wait(&start);
    if (is("rarely_common"))
        add(self, 1, 500);
    if (is("rarely_own"))
        add(self, 500, 1);
    if (is("both"))
        add(self, 1, 1);
    if (is("in_turn"))
        add(self, 1, 0);
    for (long round = 0, rounds = is("handing") ? ROUNDS : 0; round < rounds; round++) {
        if (self)
            counts.total = round;
        else
            (void)counts.total;
    }
    for (long round = 0, rounds = is("locking") ? ROUNDS : 0; round < rounds; round++) {
        pthread_mutex_lock(&lock);
        pthread_mutex_unlock(&lock);
    }
    for (long round = 0, rounds = is("alternating") ? 2 : 0; round < rounds; round++) {
        for (long i = self; i < 1 << 16; i += 2)
            (void)cells[i];
        pthread_barrier_wait(&start);
    }
    return NULL;
}

int main(int argc, char **argv) {
    way = argv[argc - 1];
    int together = is("in_turn") ? 1 : 2;
    pthread_barrier_init(&start, NULL, (unsigned)together);
    for (int first = 0; first < 2; first += together) {
        pthread_t threads[2];
        for (int i = 0; i < together; i++)
            pthread_create(&threads[i], NULL, work, (void *)&counts.own[first + i]);
        for (int i = 0; i < together; i++)
            pthread_join(threads[i], NULL);
    }
}
