#include "counters/events/counter.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

static bool is_generic(const struct perf_event_attr *attr) {
    return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
}

static bool names_no_pmu(const struct perf_event_attr *attr) {
    return is_generic(attr) ? !(attr->config >> 32) : attr->type == PERF_TYPE_RAW;
}

// Arm's drivers take a PMU's type in a generic event only since Linux 6.6.
static bool generic_events_can_name(const struct core_pmu *pmu) {
    struct perf_event_attr attr = {.type = PERF_TYPE_HARDWARE,
                                   .config = PERF_COUNT_HW_CPU_CYCLES,
                                   .disabled = 1,
                                   .exclude_kernel = 1};
    event_confine(&attr, pmu->type);
    int descriptor = perf_open(attr, 0, -1, -1);
    return descriptor >= 0 ? close(descriptor) == 0 : errno != ENOENT;
}

// The event for each kind of core that is to count it, the performance cores first. A raw code
// means something else on the others, so only a generic event is counted there.
static size_t attrs_for_cores(const struct event *event,
                              struct perf_event_attr attrs[MOST_CORE_KINDS]) {
    attrs[0] = event->attr;
    struct core_pmus pmus = names_no_pmu(attrs) ? core_pmus_read() : (struct core_pmus){0};
    if (pmus.count < 2 || (is_generic(attrs) && !generic_events_can_name(pmus.kinds)))
        return 1;
    size_t count = is_generic(attrs) ? pmus.count : 1;
    for (size_t i = 0; i < count; i++) {
        attrs[i] = event->attr;
        event_confine(&attrs[i], pmus.kinds[i].type);
    }
    return count;
}

struct perf_event_attr counter_attr_for_cores(const struct event *event) {
    struct perf_event_attr attrs[MOST_CORE_KINDS];
    attrs_for_cores(event, attrs);
    return attrs[0];
}

static int open_one(struct perf_event_attr attr, pid_t task, enum counter_start start, int group) {
    attr.read_format = PERF_READ_TIMES;
    attr.precise_ip = 0; // the kernel refuses precision on a counter that takes no samples
    // The kernel leaves a disabled member out when it checks and schedules a group.
    attr.disabled = start != COUNT_FROM_NOW && group < 0;
    attr.enable_on_exec = start == COUNT_FROM_EXEC;
    attr.inherit = start != COUNT_ON_REQUEST;
    return perf_open(attr, task, -1, group);
}

int counter_open(struct counter *counter, const struct event *event, pid_t task,
                 enum counter_start start) {
    struct perf_event_attr attrs[MOST_CORE_KINDS];
    size_t kinds = attrs_for_cores(event, attrs);
    *counter = (struct counter){0};
    for (size_t i = 0; i < kinds; i++) {
        int descriptor = open_one(attrs[i], task, start, -1);
        if (descriptor >= 0)
            counter->descriptors[counter->count++] = descriptor;
        else if (i == 0)
            return errno;
    }
    return 0;
}

void counter_enable(const struct counter *counter, bool enabled) {
    for (size_t i = 0; i < counter->count; i++)
        ioctl(counter->descriptors[i], enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

// Each kind of core is enabled for the whole run and running for its own part of it. So counts and
// running times add up, and the enabled time is taken once.
void counter_finish(struct counter *counter, struct reading *sum) {
    uint64_t enabled_before = sum->enabled;
    for (size_t i = 0; i < counter->count; i++) {
        sum->enabled = enabled_before;
        perf_add_reading(counter->descriptors[i], sum);
        close(counter->descriptors[i]);
    }
    counter->count = 0;
}

// A group can open and yet never be scheduled, so this one has to be seen running.
static bool group_runs(int leader) {
    struct reading reading = {0};
    ioctl(leader, PERF_EVENT_IOC_ENABLE, 0);
    return perf_add_reading(leader, &reading) && reading.running > 0;
}

bool counters_fit(const struct event *const *events, size_t count) {
    VECTOR(int) opened = {0};
    int leader = -1;
    bool fit = true;
    for (size_t i = 0; fit && i < count; i++) {
        bool in_pmu = events[i]->evidence == EVIDENCE_PMU;
        int descriptor =
            open_one(counter_attr_for_cores(events[i]), 0, COUNT_ON_REQUEST, in_pmu ? leader : -1);
        fit = descriptor >= 0;
        if (fit)
            vector_push(&opened, descriptor);
        if (in_pmu && leader < 0)
            leader = descriptor;
    }
    fit = fit && (leader < 0 || group_runs(leader));
    vector_each (descriptor, &opened)
        close(*descriptor);
    vector_free(&opened);
    return fit;
}
