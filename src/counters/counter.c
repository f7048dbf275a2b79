#include "counters/counter.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

// Aims a generic event at one of a hybrid CPU's PMUs. False if it is not such an event or CPU.
static bool aim_at(const char *pmu, struct perf_event_attr *attr) {
    if ((attr->type != PERF_TYPE_HARDWARE && attr->type != PERF_TYPE_HW_CACHE) ||
        attr->config >> 32)
        return false;
    long type = perf_device_type(pmu);
    if (type >= 0)
        attr->config |= (uint64_t)type << 32;
    return type >= 0;
}

struct perf_event_attr counter_attr_for_cores(const struct event *event) {
    struct perf_event_attr attr = event->attr;
    aim_at("cpu_core", &attr);
    return attr;
}

static int open_one(struct perf_event_attr attr, pid_t task, enum counter_start start, int group) {
    attr.read_format = PERF_READ_TIMES;
    attr.precise_ip = 0; // the kernel refuses precision on a counter that takes no samples
    // The kernel leaves a disabled member out when it checks and schedules a group.
    attr.disabled = start != COUNT_FROM_NOW && group < 0;
    attr.enable_on_exec = start == COUNT_FROM_EXEC;
    attr.inherit = start != COUNT_ON_REQUEST;
    return perf_seam.open(&attr, task, -1, group);
}

int counter_open(struct counter *counter, const struct event *event, pid_t task,
                 enum counter_start start) {
    *counter = (struct counter){{open_one(counter_attr_for_cores(event), task, start, -1)}, 0};
    if (counter->descriptors[0] < 0)
        return errno;
    counter->count = 1;
    struct perf_event_attr small = event->attr;
    if (aim_at("cpu_atom", &small)) {
        counter->descriptors[1] = open_one(small, task, start, -1);
        counter->count += counter->descriptors[1] >= 0;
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
