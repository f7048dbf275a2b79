// Usage: stopwatch LOG COMMAND [ARG...]
// Runs the command, and appends its wall seconds, CPU seconds and peak megabytes to LOG.
//
// The kernel reports the peak of the largest process only, which would flatter a tool that runs
// beside its program. So the peaks of all processes that are alive together are added up.
#include "base/clock.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static long own_peak(long pid) {
    char path[64], line[256];
    snprintf(path, sizeof path, "/proc/%ld/status", pid);
    FILE *file = fopen(path, "r");
    if (!file)
        return 0;
    long kilobytes = 0;
    while (fgets(line, sizeof line, file))
        if (strncmp(line, "VmHWM:", 6) == 0)
            kilobytes = strtol(line + 6, NULL, 10);
    fclose(file);
    return kilobytes;
}

static long family_peak(long pid) {
    char path[80], children[4096] = "";
    snprintf(path, sizeof path, "/proc/%ld/task/%ld/children", pid, pid);
    FILE *file = fopen(path, "r");
    if (file) {
        children[fread(children, 1, sizeof children - 1, file)] = '\0';
        fclose(file);
    }
    long kilobytes = own_peak(pid), child;
    for (char *at = children; (child = strtol(at, &at, 10)) > 0;)
        kilobytes += family_peak(child);
    return kilobytes;
}

static double seconds(struct timeval time) {
    return (double)time.tv_sec + (double)time.tv_usec * 1e-6;
}

int main(int argc, char **argv) {
    FILE *log = argc > 2 ? fopen(argv[1], "ae") : NULL;
    if (!log) {
        fputs("usage: stopwatch LOG COMMAND [ARG...]\n", stderr);
        return 2;
    }
    sigset_t ended, before;
    sigemptyset(&ended);
    sigaddset(&ended, SIGCHLD);
    sigprocmask(SIG_BLOCK, &ended, &before);
    double start = clock_seconds();
    pid_t pid = fork();
    if (pid == 0) {
        sigprocmask(SIG_SETMASK, &before, NULL);
        execvp(argv[2], argv + 2);
        perror(argv[2]);
        _exit(127);
    }
    int status = -1;
    long peak = 0;
    struct rusage usage = {0};
    while (wait4(pid, &status, WNOHANG, &usage) == 0) {
        long now = family_peak(pid);
        peak = now > peak ? now : peak;
        sigtimedwait(&ended, NULL, &(struct timespec){.tv_nsec = 25000000});
    }
    fprintf(log, "%.4f %.4f %.1f\n", clock_seconds() - start,
            seconds(usage.ru_utime) + seconds(usage.ru_stime),
            (double)(usage.ru_maxrss > peak ? usage.ru_maxrss : peak) / 1024);
    fclose(log);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
