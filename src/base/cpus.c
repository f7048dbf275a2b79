#include "base/cpus.h"

#include "base/cgroup.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Fields of /proc/PID/stat, where the name in brackets is the second.
enum {
    STAT_STATE = 3,
    STAT_PROCESSOR = 39,
    STAT_SIZE = 1024,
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

// The text of /proc/PID/stat from a field on, or NULL. It lies in `text`.
static const char *read_stat(pid_t pid, pid_t tid, int wanted, char text[STAT_SIZE]) {
    snprintf(text, STAT_SIZE, "/proc/%d/task/%d/stat", pid, tid);
    FILE *file = fopen(text, "re");
    if (!file)
        return NULL;
    const char *field = fgets(text, STAT_SIZE, file) ? strrchr(text, ')') : NULL;
    fclose(file);
    for (int number = 2; field && number < wanted; number++)
        field = strchr(field + 1, ' ');
    return field ? field + 1 : NULL;
}

int cpus_of_thread(pid_t pid, pid_t tid) {
    char text[STAT_SIZE];
    const char *field = read_stat(pid, tid, STAT_PROCESSOR, text);
    return field ? (int)strtol(field, NULL, 10) : -1;
}

char cpus_thread_state(pid_t pid, pid_t tid) {
    char text[STAT_SIZE];
    const char *field = read_stat(pid, tid, STAT_STATE, text);
    return *(field ?: "");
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
