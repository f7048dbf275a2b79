#include "counters/kernel/perf.h"

#include "base/kernel_file.h"
#include "counters/kernel/core_pmus.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

const char perf_no_pmu[] = "this machine has no PMU; measure on one that has, and give its "
                           "'perf stat' output to 'cachecheck compare'";

// Apple's PMU refuses an event that does not exclude guests, and others refuse one that does.
int perf_open(struct perf_event_attr attr, pid_t pid, int cpu, int group) {
    int descriptor = perf_seam.open(&attr, pid, cpu, group);
    if (descriptor >= 0 || errno != EOPNOTSUPP)
        return descriptor;
    attr.exclude_guest = 1;
    return perf_seam.open(&attr, pid, cpu, group);
}

bool perf_add_reading(int descriptor, struct reading *sum) {
    uint64_t words[3];
    if (read(descriptor, words, sizeof words) != sizeof words)
        return false;
    sum->raw += words[0];
    sum->enabled += words[1];
    sum->running += words[2];
    return true;
}

// Since Ice Lake, Intel's driver accepts any event as precise and marks its samples as exact, but
// only an event that is counted at retirement belongs to one instruction.
static bool is_counted_at_retirement(const struct perf_event_attr *attr) {
    uint32_t config = (uint32_t)attr->config;
    uint8_t code = (uint8_t)config;
    if (attr->type == PERF_TYPE_HARDWARE)
        return config == PERF_COUNT_HW_CPU_CYCLES || config == PERF_COUNT_HW_INSTRUCTIONS ||
               config == PERF_COUNT_HW_BRANCH_INSTRUCTIONS || config == PERF_COUNT_HW_BRANCH_MISSES;
    if (attr->type == PERF_TYPE_HW_CACHE)
        return (code == PERF_COUNT_HW_CACHE_L1D || code == PERF_COUNT_HW_CACHE_DTLB) &&
               config >> 16 == PERF_COUNT_HW_CACHE_RESULT_ACCESS;
    // Cycles; instructions; branches; and the loads and stores, by latency and by source.
    return code == 0x3c || code == 0xc0 || code == 0xc4 || code == 0xc5 || code == 0xcd ||
           (code >= 0xd0 && code <= 0xd3);
}

unsigned perf_most_precision(const struct perf_event_attr *attr) {
    struct core_pmus pmus = core_pmus_read();
    const char *core = pmus.kinds[0].name;
    bool is_intel = kernel_file("%s/%s/caps/pmu_name", perf_seam.devices, core).text[0];
    if (is_intel && !is_counted_at_retirement(attr))
        return 0;
    struct kernel_text value = kernel_file("%s/%s/caps/max_precise", perf_seam.devices, core);
    return (unsigned)strtoul(value.text, NULL, 10);
}

// Gives 0 or the errno.
static int try_on_self(uint32_t type, uint64_t config) {
    struct perf_event_attr attr = {
        .type = type, .config = config, .disabled = 1, .exclude_kernel = 1, .exclude_hv = 1};
    int descriptor = perf_open(attr, 0, -1, -1);
    if (descriptor < 0)
        return errno;
    close(descriptor);
    return 0;
}

bool perf_check_allowed(struct error *error) {
    int cause = try_on_self(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS);
    if (!cause)
        return true;
    struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE, .exclude_kernel = 1};
    char *reason = perf_explain(&attr, cause);
    error_format(error, "%s", reason);
    free(reason);
    return false;
}

bool perf_has_pmu(void) {
    return try_on_self(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS) == 0 ||
           try_on_self(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES) == 0;
}

bool perf_has_miss_events(void) {
    uint64_t l1d_read_misses = PERF_COUNT_HW_CACHE_L1D | PERF_COUNT_HW_CACHE_OP_READ << 8 |
                               PERF_COUNT_HW_CACHE_RESULT_MISS << 16;
    return try_on_self(PERF_TYPE_HW_CACHE, l1d_read_misses) == 0 ||
           try_on_self(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES) == 0;
}

// Debian and Ubuntu have levels above 2, which yield only to CAP_SYS_ADMIN.
bool perf_needs_root(void) {
    return perf_setting("perf_event_paranoid", 2) > 2;
}

#define DOCKER_OPTIONS "start Docker with '--cap-add PERFMON --security-opt seccomp=unconfined'"

const char *perf_container_remedy(void) {
    return perf_needs_root() ? "on the host run 'sudo sysctl kernel.perf_event_paranoid=2', above "
                               "which CAP_PERFMON is not enough, and " DOCKER_OPTIONS
                             : DOCKER_OPTIONS;
}

static char *explain_denial(const struct perf_event_attr *attr) {
    long level = perf_setting("perf_event_paranoid", 2);
    long needed = attr->exclude_kernel ? 2 : 1;
    if (level > needed)
        return string_format("perf_event_open is refused%s because kernel.perf_event_paranoid is "
                             "%ld; run 'sudo sysctl kernel.perf_event_paranoid=%ld'",
                             attr->exclude_kernel ? "" : " for kernel mode", level, needed);
    return string_format("perf_event_open is refused although kernel.perf_event_paranoid is %ld; "
                         "the process must be your own, and a container or security module "
                         "must grant CAP_PERFMON",
                         level);
}

static char *explain_absence(const struct perf_event_attr *attr, int cause) {
    if (attr->type == PERF_TYPE_BREAKPOINT)
        return string_copy(cause == EINVAL ? "the debug registers cannot watch this: the address "
                                             "must be a multiple of the length, and x86 cannot "
                                             "watch reads alone"
                                           : "this kernel offers no hardware breakpoints");
    if (attr->type == PERF_TYPE_SOFTWARE)
        return string_format("perf_event_open lacks this event (%s); use a full Linux kernel",
                             strerror(cause));
    if (!perf_has_pmu())
        return string_copy(perf_no_pmu);
    return string_format("this CPU cannot %s this event; 'cachecheck events' lists those it has",
                         attr->sample_period ? "sample" : "count");
}

char *perf_explain(const struct perf_event_attr *attr, int cause) {
    switch (cause) {
    case EACCES:
        return explain_denial(attr);
    case EPERM:
        return string_format(
            "perf_event_open is refused by a seccomp filter, as in a container; %s",
            perf_container_remedy());
    case ENOSYS:
        return string_copy("this kernel or sandbox has no perf_event_open; use a Linux kernel "
                           "built with CONFIG_PERF_EVENTS");
    case ENOSPC:
        return string_copy("all debug registers are in use; ask for fewer breakpoints, or close "
                           "the debugger that holds them");
    case EMFILE:
        return string_copy("too many open files for these counters; raise 'ulimit -n'");
    case ENOENT:
    case ENODEV:
    case EOPNOTSUPP:
    case EINVAL:
        return explain_absence(attr, cause);
    default:
        return string_format("perf_event_open failed: %s; see 'cachecheck doctor'",
                             strerror(cause));
    }
}

bool perf_keep_to_performance_cores(void) {
    struct core_pmus pmus = core_pmus_read();
    cpu_set_t cores;
    if (pmus.count < 2 || sched_getaffinity(0, sizeof cores, &cores) != 0)
        return false;
    CPU_AND(&cores, &cores, &pmus.kinds[0].cpus);
    return CPU_COUNT(&cores) && sched_setaffinity(0, sizeof cores, &cores) == 0;
}

struct rlimit perf_allow_many_descriptors(void) {
    struct rlimit before;
    getrlimit(RLIMIT_NOFILE, &before);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){before.rlim_max, before.rlim_max});
    return before;
}
