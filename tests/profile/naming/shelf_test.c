// Stands in for pthread_mutex_lock, to see whether the owner takes a lock that the idle thread
// took.
#include "profile/naming/shelf.h"
#include "support/tool.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

static atomic_bool shared_a_lock;

#ifndef __SANITIZE_ADDRESS__
static pthread_mutex_t *_Atomic last_of_idle_thread;

int pthread_mutex_lock(pthread_mutex_t *mutex) {
    if (sched_getscheduler(0) == SCHED_IDLE && gettid() != getpid())
        last_of_idle_thread = mutex;
    else if (gettid() == getpid() && mutex == last_of_idle_thread)
        shared_a_lock = true;
    int (*real)(pthread_mutex_t *) = (int (*)(pthread_mutex_t *))dlsym(RTLD_NEXT, __func__);
    return real(mutex);
}
#endif

TEST(a_file_is_handed_over_without_a_lock) {
    const char *path = TEST_PROGRAM("naming/inlining");
    struct error error;
    struct image *own = image_open(path, &error);
    assert_succeeds(own, &error);
    struct open_file file = {0};
    for (unsigned wait = 1000; !file.image && wait < 2000000; wait *= 2) {
        struct shelf *shelf = shelf_new();
        if (!shelf)
            break;
        shelf_order(shelf, path);
        usleep(wait);
        assert_null(shelf_take(shelf, path, "another build").image);
        file = shelf_take(shelf, path, image_build_id(own));
        shelf_delete(shelf);
    }
    image_close(own);
    assert_false(shared_a_lock);
    if (!file.image)
        skip_because("no other CPU had idle time");
    assert_non_null(file.lines);
    lines_close(file.lines);
    image_close(file.image);
}
