#include "profile/naming/shelf.h"

#include "base/cpus.h"
#include "base/memory.h"
#include "base/thread.h"

#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <string.h>

enum {
    MOST_ORDERS = 256 // any more wait for the end
};

struct order {
    char *path;
    struct open_file file;
};

// On a busy machine the thread may get no time, so nobody waits for it, nor for a lock that it
// could hold. The orders from `opened` up to `ordered` are the thread's, and the rest the owner's.
struct shelf {
    struct order orders[MOST_ORDERS];
    size_t ordered;
    atomic_size_t opened;
    sem_t work; // posted for each order, and at the end
    atomic_bool closed, deleted;
    atomic_int users; // the last to leave frees the shelf
    bool has_thread;
    pthread_t thread;
};

static struct open_file open_file(const char *path) {
    struct error unnamed;
    struct image *image = image_open(path, &unnamed);
    if (!image)
        return (struct open_file){0};
    image_functions(image);
    return (struct open_file){image, lines_open(image, true)};
}

static void leave(struct shelf *shelf) {
    if (--shelf->users)
        return;
    for (struct order *order = shelf->orders; order < shelf->orders + shelf->ordered; order++) {
        lines_close(order->file.lines);
        image_close(order->file.image);
        free(order->path);
    }
    sem_destroy(&shelf->work);
    free(shelf);
}

static void *work(void *argument) {
    struct shelf *shelf = argument;
    while (!shelf->deleted) {
        if (sem_wait(&shelf->work) != 0 || shelf->closed)
            continue;
        struct order *order = &shelf->orders[shelf->opened];
        order->file = open_file(order->path);
        shelf->opened++;
    }
    leave(shelf);
    return NULL;
}

struct shelf *shelf_new(void) {
    if (cpus_allowed() == 1)
        return NULL;
    struct shelf *shelf = memory_new(1, sizeof *shelf);
    sem_init(&shelf->work, 0, 0);
    shelf->users = 1;
    return shelf;
}

// The thread may still be inside malloc, and we cannot exit until it has run. So it gets its
// priority back, where the kernel allows that.
static void close_shelf(struct shelf *shelf) {
    if (!atomic_exchange(&shelf->closed, true) && shelf->has_thread)
        pthread_setschedparam(shelf->thread, SCHED_OTHER, &(struct sched_param){0});
}

void shelf_delete(struct shelf *shelf) {
    if (!shelf)
        return;
    close_shelf(shelf);
    shelf->deleted = true;
    sem_post(&shelf->work);
    leave(shelf);
}

static struct order *find_order(struct shelf *shelf, size_t among, const char *path) {
    for (struct order *order = shelf->orders; order < shelf->orders + among; order++)
        if (strcmp(order->path, path) == 0)
            return order;
    return NULL;
}

static bool start_thread(struct shelf *shelf) {
    shelf->has_thread = thread_start(&shelf->thread, work, shelf) == 0;
    if (!shelf->has_thread)
        return false;
    shelf->users++;
    pthread_setschedparam(shelf->thread, SCHED_IDLE, &(struct sched_param){0});
    pthread_detach(shelf->thread);
    return true;
}

void shelf_order(struct shelf *shelf, const char *path) {
    if (!shelf || *path == '[' || shelf->ordered == MOST_ORDERS ||
        find_order(shelf, shelf->ordered, path) || (!shelf->has_thread && !start_thread(shelf)))
        return;
    shelf->orders[shelf->ordered++].path = string_copy(path);
    sem_post(&shelf->work);
}

// The program may have replaced the file since, and its names must not depend on who was quicker.
struct open_file shelf_take(struct shelf *shelf, const char *path, const char *build_id) {
    struct open_file file = {0};
    if (!shelf || !*build_id)
        return file;
    close_shelf(shelf);
    struct order *order = find_order(shelf, shelf->opened, path);
    if (order && order->file.image && strcmp(image_build_id(order->file.image), build_id) == 0) {
        file = order->file;
        order->file = (struct open_file){0};
    }
    return file;
}
