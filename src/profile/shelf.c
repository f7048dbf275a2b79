#include "profile/shelf.h"

#include "base/cpus.h"
#include "base/thread.h"
#include "base/vector.h"

#include <sched.h>
#include <string.h>

enum {
    MOST_ORDERS = 256 // any more wait for the end
};

struct order {
    char *path;
    struct open_file file;
};

// Nobody waits for the thread, since on a busy machine it may get no time. It frees the shelf.
struct shelf {
    pthread_mutex_t lock;
    pthread_cond_t has_work;
    VECTOR(struct order) orders;
    bool has_thread, closed, deleted;
};

static struct open_file open_file(const char *path) {
    struct error unnamed;
    struct image *image = image_open(path, &unnamed);
    if (!image)
        return (struct open_file){0};
    image_functions(image);
    return (struct open_file){image, lines_open(image, true)};
}

static void free_shelf(struct shelf *shelf) {
    vector_each (order, &shelf->orders) {
        lines_close(order->file.lines);
        image_close(order->file.image);
        free(order->path);
    }
    vector_free(&shelf->orders);
    free(shelf);
}

static void *work(void *argument) {
    struct shelf *shelf = argument;
    sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){0});
    pthread_mutex_lock(&shelf->lock);
    for (size_t done = 0; !shelf->deleted;) {
        if (shelf->closed || done == shelf->orders.count) {
            pthread_cond_wait(&shelf->has_work, &shelf->lock);
            continue;
        }
        const char *path = shelf->orders.items[done].path;
        pthread_mutex_unlock(&shelf->lock);
        struct open_file file = open_file(path);
        pthread_mutex_lock(&shelf->lock);
        shelf->orders.items[done++].file = file;
    }
    pthread_mutex_unlock(&shelf->lock);
    free_shelf(shelf);
    return NULL;
}

struct shelf *shelf_new(void) {
    if (cpus_allowed() == 1)
        return NULL;
    struct shelf *shelf = memory_new(1, sizeof *shelf);
    pthread_mutex_init(&shelf->lock, NULL);
    pthread_cond_init(&shelf->has_work, NULL);
    return shelf;
}

void shelf_delete(struct shelf *shelf) {
    if (!shelf)
        return;
    if (!shelf->has_thread) {
        free_shelf(shelf);
        return;
    }
    pthread_mutex_lock(&shelf->lock);
    shelf->deleted = true;
    pthread_cond_signal(&shelf->has_work);
    pthread_mutex_unlock(&shelf->lock);
}

static struct order *find_order(const struct shelf *shelf, const char *path) {
    vector_each (order, &shelf->orders)
        if (strcmp(order->path, path) == 0)
            return order;
    return NULL;
}

static void start_thread(struct shelf *shelf) {
    pthread_t thread;
    shelf->has_thread = thread_start(&thread, work, shelf) == 0;
    if (shelf->has_thread)
        pthread_detach(thread);
}

void shelf_order(struct shelf *shelf, const char *path) {
    if (!shelf || shelf->orders.count == MOST_ORDERS || find_order(shelf, path))
        return;
    if (!shelf->has_thread)
        start_thread(shelf);
    pthread_mutex_lock(&shelf->lock);
    vector_push(&shelf->orders, (struct order){.path = string_copy(path)});
    pthread_cond_signal(&shelf->has_work);
    pthread_mutex_unlock(&shelf->lock);
}

// The program may have replaced the file since, and its names must not depend on who was quicker.
struct open_file shelf_take(struct shelf *shelf, const char *path, const char *build_id) {
    struct open_file file = {0};
    if (!shelf || !*build_id)
        return file;
    pthread_mutex_lock(&shelf->lock);
    shelf->closed = true;
    struct order *order = find_order(shelf, path);
    if (order && order->file.image && strcmp(image_build_id(order->file.image), build_id) == 0) {
        file = order->file;
        order->file = (struct open_file){0};
    }
    pthread_mutex_unlock(&shelf->lock);
    return file;
}
