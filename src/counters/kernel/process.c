#include "counters/kernel/process.h"

#include "base/vector.h"
#include "counters/kernel/kernel_file.h"

#include <dirent.h>
#include <string.h>

static pid_t *numbers_in(const char *path) {
    VECTOR(pid_t) numbers = {0};
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        pid_t number = (pid_t)strtol(entry->d_name, NULL, 10);
        if (number > 0)
            vector_push(&numbers, number);
    }
    if (folder)
        closedir(folder);
    vector_push(&numbers, 0);
    return numbers.items;
}

pid_t *process_list(void) {
    return numbers_in("/proc");
}

pid_t *process_threads(pid_t process) {
    char *path = string_format("/proc/%d/task", process);
    pid_t *threads = numbers_in(path);
    free(path);
    return threads;
}

// The fields of /proc/PID/stat from the third on, which follow a name that may hold anything.
static const char *after_name(const struct kernel_text *stat) {
    const char *name_end = strrchr(stat->text, ')');
    return name_end && name_end[1] ? name_end + 2 : "";
}

static long long field_of(const struct kernel_text *stat, int number) {
    const char *field = after_name(stat);
    for (int i = 3; i < number && *field; i++)
        field = strchrnul(field + 1, ' ');
    return strtoll(field, NULL, 10);
}

char process_state(pid_t task, pid_t *parent) {
    struct kernel_text stat = kernel_file("/proc/%d/stat", task);
    if (parent)
        *parent = (pid_t)field_of(&stat, 4);
    return *after_name(&stat);
}

long long process_faults(pid_t process) {
    struct kernel_text stat = kernel_file("/proc/%d/stat", process);
    return field_of(&stat, 10) + field_of(&stat, 12);
}
