// The rules are those of Linux's arch/x86/events/amd/ibs.c and arch/x86/events/intel/core.c.
#include "counters/events/load_sampling.h"

#include "counters/events/sysfs_events.h"
#include "counters/kernel/core_pmus.h"

#include <errno.h>
#include <stdio.h>

enum {
    EVENT_AND_UMASK = 0xffff,
    MEM_LOADS_AUX = 0x8203,
    IBS_PRECISION = 2,
};

enum load_mechanism load_mechanism_of(const struct perf_event_attr *attr) {
    if (attr->type < PERF_TYPE_RAW || attr->type == PERF_TYPE_BREAKPOINT)
        return MECHANISM_NONE;
    if (attr->type == perf_device_type("ibs_op"))
        return MECHANISM_IBS;
    struct perf_event_attr loads = {0};
    bool same = sysfs_event_encode("", "mem-loads", &loads) &&
                (attr->type == loads.type || attr->type == PERF_TYPE_RAW) &&
                !((attr->config ^ loads.config) & EVENT_AND_UMASK);
    return same ? MECHANISM_LATENCY : MECHANISM_NONE;
}

// IBS counts operations and not cycles, which would favour those after a stall. Intel's threshold
// leaves out the hits in L1 and L2, which would be nearly all of the samples.
bool load_sampling_event(struct event *event, struct error *error) {
    char latency[96];
    snprintf(latency, sizeof latency, "%s/mem-loads,ldlat=30/", core_pmus_read().kinds[0].name);
    if (event_parse("ibs_op/cnt_ctl=1/", cpu_host(), event, error) ||
        event_parse(latency, cpu_host(), event, error))
        return true;
    *event = (struct event){"mem-loads", .evidence = EVIDENCE_PMU};
    return error_set(error, "this PMU has neither Intel's load latency nor AMD's IBS; with Arm's "
                            "SPE, give 'perf script' output to 'cachecheck compare'");
}

void load_sampling_adapt(enum load_mechanism mechanism, struct perf_event_attr *attr) {
    attr->sample_type |= PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC;
    if (mechanism != MECHANISM_IBS)
        return;
    attr->precise_ip = IBS_PRECISION;
    attr->exclude_hv = 0;
    // The hardware tells no modes apart, and the driver does only since Linux 6.14.
    if (!sysfs_event_encode("ibs_op", "swfilt", attr))
        attr->exclude_kernel = attr->exclude_user = 0;
}

bool load_sampling_leader(const struct perf_event_attr *attr, struct perf_event_attr *leader) {
    *leader = (struct perf_event_attr){.disabled = 1,
                                       .enable_on_exec = 1,
                                       .inherit = 1,
                                       .exclude_user = attr->exclude_user,
                                       .exclude_kernel = attr->exclude_kernel,
                                       .exclude_hv = attr->exclude_hv};
    if (load_mechanism_of(attr) != MECHANISM_LATENCY ||
        !sysfs_event_encode("", "mem-loads-aux", leader))
        return false;
    leader->config = MEM_LOADS_AUX; // the first kernels to name it gave another code
    return true;
}

char *load_sampling_explain(const struct perf_event_attr *attr, int cause) {
    enum load_mechanism mechanism = load_mechanism_of(attr);
    if (mechanism == MECHANISM_IBS && cause == EINVAL)
        return string_copy("the kernel refuses IBS; it samples a single program since Linux 6.2, "
                           "and with a period of at least 144");
    if (mechanism == MECHANISM_LATENCY && cause == EOPNOTSUPP)
        return string_copy("load latency needs precise sampling (PEBS), which this machine lacks, "
                           "as most guests do");
    return perf_explain(attr, cause);
}
