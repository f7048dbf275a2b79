#include "counters/fake_pmu.h"

#include "support/tool.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

static struct perf_seam real;
static struct fake_pmu *fake;
static unsigned group_size, in_this_run;
static pid_t this_run;

#ifdef __aarch64__
#define SOURCE_REGISTER 19
#else
#define SOURCE_REGISTER 23
#endif

static bool is_leader[1024]; // by descriptor: it is mem-loads-aux

static int refuse(int cause) {
    errno = cause;
    return -1;
}

static void set_reading(int descriptor, double count, double share) {
    const uint64_t words[] = {(uint64_t)(count * share), FAKE_RUN_NANOSECONDS,
                              (uint64_t)(FAKE_RUN_NANOSECONDS * share)};
    assert_int_equal(pwrite(descriptor, words, sizeof words, 0), sizeof words);
}

static bool ibs_accepts(const struct perf_event_attr *attr) {
    bool filters = fake->loads == FAKE_IBS && attr->config2 & 1;
    return fake->loads != FAKE_IBS_FOR_CPUS_ONLY && !attr->exclude_guest &&
           (filters || !(attr->exclude_kernel || attr->exclude_user || attr->exclude_hv)) &&
           attr->sample_period && (attr->freq || attr->sample_period % 16 == 0);
}

static int open_sampling(struct perf_event_attr attr, pid_t pid, int cpu, int group) {
    if (attr.type != FAKE_IBS_TYPE && attr.precise_ip > fake->precision && !fake->ignores_precision)
        return refuse(EOPNOTSUPP);
    if (attr.sample_type & PERF_SAMPLE_DATA_SRC) {
        if (fake->loads == FAKE_LOAD_LATENCY_WITH_LEADER &&
            (group < 0 || !is_leader[(size_t)group % COUNT_OF(is_leader)]))
            return refuse(ENODATA);
        // The registers' ABI and one register take the places of the weight and the source.
        attr.sample_type ^= PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_REGS_INTR;
        attr.sample_regs_intr = 1 << SOURCE_REGISTER;
    }
    if (fake->samples_all)
        attr.sample_period = 1;
    attr.exclude_kernel |= attr.type == FAKE_IBS_TYPE; // the test may have no right to the kernel
    attr.type = PERF_TYPE_SOFTWARE;
    attr.config = PERF_COUNT_SW_PAGE_FAULTS;
    return real.open(&attr, pid, cpu, -1);
}

static int open_counting(const struct perf_event_attr *attr, double count, pid_t pid, int group) {
    bool on_atom = attr->config >> 32 == FAKE_ATOM_TYPE;
    group_size = group < 0 ? 1 : group_size + !attr->disabled;
    if (attr->precise_ip || group_size > fake->counters)
        return refuse(EINVAL);
    if (pid) {
        in_this_run = (pid == this_run ? in_this_run : 0) + !on_atom;
        this_run = pid;
        fake->busiest_run = in_this_run > fake->busiest_run ? in_this_run : fake->busiest_run;
    }
    int descriptor = memfd_create("counter", MFD_CLOEXEC);
    is_leader[(size_t)descriptor % COUNT_OF(is_leader)] = attr->config == 0x8203;
    set_reading(descriptor, count, !fake->hybrid ? 1 : on_atom ? 0.25 : 0.75);
    if (group_size + fake->taken > fake->counters)
        set_reading(group < 0 ? descriptor : group, count, 0);
    return descriptor;
}

static int open_fake(struct perf_event_attr *attr, pid_t pid, int cpu, int group) {
    if (fake->refusal)
        return refuse(fake->refusal);
    if (fake->lacks_format_lost && attr->read_format & PERF_FORMAT_LOST)
        return refuse(EINVAL);
    if (attr->type == PERF_TYPE_SOFTWARE || attr->type == PERF_TYPE_BREAKPOINT)
        return real.open(attr, pid, cpu, group);
    if (fake->forbids_kernel && !attr->exclude_kernel)
        return refuse(EACCES);
    if (attr->type == FAKE_IBS_TYPE && !ibs_accepts(attr))
        return refuse(EINVAL);
    double count = fake->count ? fake->count(attr) : 1e6;
    bool names_pmu = attr->config >> 32;
    if (count < 0 || !fake->counters ||
        (fake->hybrid && attr->type != PERF_TYPE_RAW && names_pmu == fake->lacks_extended_type))
        return refuse(ENOENT);
    if (fake->needs_exclude_guest && !attr->exclude_guest)
        return refuse(EOPNOTSUPP);
    return attr->sample_period ? open_sampling(*attr, pid, cpu, group)
                               : open_counting(attr, count, pid, group);
}

static void describe_loads(enum fake_loads loads, const char *core) {
    if (loads >= FAKE_IBS)
        run_shell("mkdir -p '%1$s/ibs_op/format' && cd '%1$s/ibs_op' && echo %2$d > type && "
                  "echo config:19 > format/cnt_ctl && echo config2:0 > format/%3$s",
                  perf_seam.devices, FAKE_IBS_TYPE, loads == FAKE_IBS ? "swfilt" : "other");
    else if (loads)
        run_shell("cd '%s/%s' && mkdir events && echo config1:0-15 > format/ldlat && "
                  "echo event=0xcd,umask=0x1,ldlat=3 > events/mem-loads && "
                  "echo event=0x03,umask=0x82 > events/%s",
                  perf_seam.devices, core, loads == FAKE_LOAD_LATENCY ? "other" : "mem-loads-aux");
}

void fake_pmu_install(struct fake_pmu *pmu) {
    if (!fake)
        real = perf_seam;
    fake = pmu;
    perf_seam.open = open_fake;
    perf_seam.devices = scratch_path(pmu->hybrid ? "hybrid" : "uniform");
    const char *name = pmu->hybrid ? "cpu_core" : pmu->ignores_precision ? "armv8_pmuv3" : "cpu";
    run_shell("rm -rf '%1$s'; mkdir -p '%1$s/%2$s/caps' '%1$s/%2$s/format' && cd '%1$s/%2$s' && "
              "echo %3$d > type && echo 3 > caps/max_precise && "
              "echo config:0-7,32-35 > format/event && echo config:8-15 > format/umask",
              perf_seam.devices, name, FAKE_CORE_TYPE);
    describe_loads(pmu->loads, name);
    if (pmu->is_intel)
        run_shell("echo icelake > '%s/%s/caps/pmu_name'", perf_seam.devices, name);
    if (pmu->hybrid) { // every real CPU is a performance core, so that tests stay free to move
        fake_pmu_add_cores("cpu_core", FAKE_CORE_TYPE, "0-1022");
        fake_pmu_add_cores("cpu_atom", FAKE_ATOM_TYPE, "1023");
    }
}

void fake_pmu_add_cores(const char *name, int type, const char *cpus) {
    run_shell("mkdir -p '%1$s/%2$s' && cd '%1$s/%2$s' && echo %3$d > type && echo %4$s > cpus",
              perf_seam.devices, name, type, cpus);
}

void fake_pmu_remove(void) {
    if (fake)
        perf_seam = real;
    fake = NULL;
}
