#include "base/parallel.h"

#include "base/cpus.h"
#include "base/workers.h"

enum {
    MOST_CPUS = 8 // each iteration under way needs its own memory
};

struct loop {
    void (*body)(void *context, size_t index);
    void *context;
};

static void iterate(void *context, size_t consumer, uint64_t batch) {
    (void)batch;
    const struct loop *loop = context;
    loop->body(loop->context, consumer);
}

void parallel_for(size_t count, void (*body)(void *context, size_t index), void *context) {
    size_t cpus = count > 1 ? cpus_allowed() : 1;
    cpus = cpus < MOST_CPUS ? cpus : MOST_CPUS;
    struct workers *workers = workers_new(&(struct workers_plan){
        .consumers = count,
        .threads = (count && count < cpus ? count : cpus) - 1, // the caller works too
        .depth = 2,
        .consume = iterate,
        .context = &(struct loop){body, context},
    });
    workers_submit(workers);
    workers_wait(workers);
    workers_delete(workers);
}
