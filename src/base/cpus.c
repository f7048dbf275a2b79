#include "base/cpus.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    STAT_PROCESSOR = 39 // its field in /proc/PID/stat, where the name in brackets is the second
};

unsigned cpus_allowed(void) {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (unsigned)CPU_COUNT(&allowed) : 1;
}

int cpus_of_thread(pid_t pid, pid_t tid) {
    char text[1024];
    snprintf(text, sizeof text, "/proc/%d/task/%d/stat", pid, tid);
    FILE *file = fopen(text, "re");
    if (!file)
        return -1;
    const char *field = fgets(text, sizeof text, file) ? strrchr(text, ')') : NULL;
    fclose(file);
    for (int number = 2; field && number < STAT_PROCESSOR; number++)
        field = strchr(field + 1, ' ');
    return field ? (int)strtol(field, NULL, 10) : -1;
}

void cpus_leave(int cpu) {
    cpu_set_t allowed, others;
    if (cpu < 0 || cpu != sched_getcpu() || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    others = allowed;
    CPU_CLR((size_t)cpu, &others);
    if (sched_setaffinity(0, sizeof others, &others) == 0)
        sched_setaffinity(0, sizeof allowed, &allowed);
}
