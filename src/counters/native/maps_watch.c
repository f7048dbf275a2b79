#include "counters/native/maps_watch.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

// The folder is held open, since /proc would otherwise be free to make it anew, without the watch.
struct maps_watch maps_watch_open(pid_t process) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%d", process);
    struct maps_watch watch = {inotify_init1(IN_NONBLOCK | IN_CLOEXEC),
                               open(path, O_PATH | O_CLOEXEC)};
    inotify_add_watch(watch.events, path, IN_OPEN);
    return watch;
}

bool maps_watch_close(struct maps_watch *watch) {
    _Alignas(struct inotify_event) char buffer[4096];
    bool was_read = false;
    for (ssize_t size; (size = read(watch->events, buffer, sizeof buffer)) > 0;)
        for (const char *next = buffer; next < buffer + size;) {
            const struct inotify_event *event = (const void *)next;
            was_read |= event->len && strstr(event->name, "maps");
            next += sizeof *event + event->len;
        }
    close(watch->events);
    close(watch->folder);
    return was_read;
}
