#include "base/limit.h"

#include "base/memory.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

// A thread whose stack cannot be mapped fails with EAGAIN.
static const struct limit {
    int resource, causes[2];
    char option;
    const char *name;
    bool in_bytes;
} limits[] = {
    {RLIMIT_NOFILE, {EMFILE}, 'n', "open files", false},
    {RLIMIT_FSIZE, {EFBIG}, 'f', "file size", true},
    {RLIMIT_AS, {ENOMEM, EAGAIN}, 'v', "address space", true},
    {RLIMIT_DATA, {ENOMEM, EAGAIN}, 'd', "data size", true},
    {RLIMIT_NPROC, {EAGAIN}, 'u', "processes", false},
};

uint64_t limit_of(int resource) {
    struct rlimit limit;
    bool is_set = getrlimit((unsigned)resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
    return is_set ? limit.rlim_cur : UINT64_MAX;
}

struct cause limit_explain_as(int number, const char *words) {
    struct cause cause = {0};
    snprintf(cause.text, sizeof cause.text, "%s", words);
    for (const struct limit *limit = limits; number && limit < limits + COUNT_OF(limits); limit++) {
        uint64_t value = limit_of(limit->resource);
        if (value == UINT64_MAX || (number != limit->causes[0] && number != limit->causes[1]))
            continue;
        bool in_kilobytes = limit->in_bytes && value && value % 1024 == 0;
        const char *unit = in_kilobytes ? "K" : limit->in_bytes ? " bytes" : "";
        size_t used = strlen(cause.text);
        snprintf(cause.text + used, sizeof cause.text - used,
                 "; the limit on %s is %" PRIu64 "%s (ulimit -%c)", limit->name,
                 in_kilobytes ? value / 1024 : value, unit, limit->option);
        cause.is_limit = true;
    }
    return cause;
}

struct cause limit_explain(int number) {
    return limit_explain_as(number, strerror(number));
}
