#include "base/cgroup.h"

#include "base/memory.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

struct controller {
    const char *name;
    double (*own_quota)(const char *folder, bool unified); // INFINITY if there is none
};

static FILE *open_in(const char *folder, const char *name) {
    char *path = string_format("%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    free(path);
    return file;
}

// The first or second word of a file. 0 if that is no number, as "max" is not.
static double read_number(const char *folder, const char *name, bool second) {
    FILE *file = open_in(folder, name);
    if (!file)
        return 0;
    char line[64];
    const char *word = fgets(line, sizeof line, file);
    fclose(file);
    if (word && second)
        word = strchr(word, ' ');
    return word ? (double)strtoll(word, NULL, 10) : 0;
}

static double own_cpu_quota(const char *folder, bool unified) {
    double time = read_number(folder, unified ? "cpu.max" : "cpu.cfs_quota_us", false);
    if (time <= 0)
        return INFINITY;
    double period = read_number(folder, unified ? "cpu.max" : "cpu.cfs_period_us", unified);
    return period > 0 ? time / period : INFINITY;
}

static double own_memory_quota(const char *folder, bool unified) {
    double bytes = read_number(folder, unified ? "memory.max" : "memory.limit_in_bytes", false);
    return bytes > 0 ? bytes : INFINITY;
}

static bool lists(char *list, const struct controller *controller) {
    for (const char *word; (word = strsep(&list, ","));)
        if (strcmp(word, controller->name) == 0)
            return true;
    return false;
}

// From lines of the form ID:CONTROLLERS:PATH. NULL if there is none; the caller frees it.
static char *find_group(const struct controller *controller, const char *root, bool unified) {
    FILE *file = open_in(root, "proc/self/cgroup");
    if (!file)
        return NULL;
    char *line = NULL, *group = NULL;
    for (size_t room = 0; !group && getline(&line, &room, file) > 0;) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        if (rest && (unified ? !*controllers : lists(controllers, controller)))
            group = string_copy(strsep(&rest, "\n"));
    }
    free(line);
    fclose(file);
    return group;
}

// mountinfo writes a space or a backslash as a backslash and three octal digits.
static char *unescape(char *path) {
    char *end = path;
    for (const char *at = path; *at; at++) {
        if (*at == '\\' && strspn(at + 1, "01234567") >= 3) {
            *end++ = (char)((at[1] - '0') << 6 | (at[2] - '0') << 3 | (at[3] - '0'));
            at += 3;
        } else {
            *end++ = *at;
        }
    }
    *end = '\0';
    return path;
}

// A container sees only the part of the tree from `top` down.
static double quota_in_mount(const struct controller *controller, const char *root,
                             const char *point, const char *top, bool unified) {
    char *group = find_group(controller, root, unified);
    size_t hidden = strcmp(top, "/") == 0 ? 0 : strlen(top);
    double quota = INFINITY;
    if (group && strncmp(group, top, hidden) == 0 && (!group[hidden] || group[hidden] == '/') &&
        strncmp(group + hidden, "/../", 4) != 0) {
        char *folder = string_format("%s%s%s/", root, point, group + hidden);
        for (char *slash; (slash = strrchr(folder + strlen(root) + strlen(point), '/'));) {
            *slash = '\0';
            quota = fmin(quota, controller->own_quota(folder, unified));
        }
        free(folder);
    }
    free(group);
    return quota;
}

// The line is: ID PARENT DEVICE TOP POINT OPTIONS... - TYPE SOURCE OPTIONS
static double quota_of_mount(const struct controller *controller, const char *root, char *line) {
    char *tail = strstr(line, " - "), *before[5], *after[3];
    if (!tail)
        return INFINITY;
    *tail = '\0';
    tail += strlen(" - ");
    for (size_t i = 0; i < COUNT_OF(before); i++)
        before[i] = strsep(&line, " ");
    for (size_t i = 0; i < COUNT_OF(after); i++)
        after[i] = strsep(&tail, " \n");
    if (!before[4] || !after[2])
        return INFINITY;
    bool unified = strcmp(after[0], "cgroup2") == 0;
    if (!unified && !(strcmp(after[0], "cgroup") == 0 && lists(after[2], controller)))
        return INFINITY;
    return quota_in_mount(controller, root, unescape(before[4]), unescape(before[3]), unified);
}

static double least_quota(const struct controller *controller, const char *root) {
    FILE *mounts = open_in(root, "proc/self/mountinfo");
    if (!mounts)
        return INFINITY;
    double quota = INFINITY;
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, mounts) > 0;)
        quota = fmin(quota, quota_of_mount(controller, root, line));
    free(line);
    fclose(mounts);
    return quota;
}

double cgroup_cpu_quota(const char *root) {
    return least_quota(&(struct controller){"cpu", own_cpu_quota}, root);
}

double cgroup_memory_quota(const char *root) {
    return least_quota(&(struct controller){"memory", own_memory_quota}, root);
}
