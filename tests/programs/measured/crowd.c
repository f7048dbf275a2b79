// build: cc -O1 -pthread
// Keeps 100 threads alive at once, each of which touches one fresh page in `work`. It exits with
// the number of descriptors that it may open, in tens.
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum {
    THREADS = 100
};

static pthread_barrier_t all_started;

__attribute__((noinline)) void work(volatile char *page) {
    *page = 1;
}

static void *run_thread(void *page) {
    pthread_barrier_wait(&all_started);
    work(page);
    return NULL;
}

int main(void) {
    pthread_t threads[THREADS];
    pthread_barrier_init(&all_started, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, run_thread,
                       mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    return (int)(limit.rlim_cur / 10);
}
