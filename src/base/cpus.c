#include "base/cpus.h"

#include "base/cgroup.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    STAT_PROCESSOR = 39 // its field in /proc/PID/stat, where the name in brackets is the second
};

static double quota;

static void read_quota(void) {
    quota = cgroup_cpu_quota("");
}

unsigned cpus_allowed(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_quota);
    cpu_set_t allowed;
    int count = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    return (unsigned)fmax(1, fmin(count, round(quota)));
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
