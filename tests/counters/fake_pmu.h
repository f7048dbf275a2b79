// A PMU that exists only behind the seam at perf_event_open. Software events and breakpoints still
// go to the real kernel.
#pragma once

#include "counters/kernel/perf.h"

enum {
    FAKE_RUN_NANOSECONDS = 1000000,
    FAKE_CORE_TYPE = 4,
    FAKE_ATOM_TYPE = 10,
    FAKE_IBS_TYPE = 11,
    FAKE_LATENCY = PERF_SAMPLE_REGS_ABI_64, // of every load
};

enum fake_loads {
    FAKE_NO_LOADS,
    FAKE_LOAD_LATENCY,
    FAKE_LOAD_LATENCY_WITH_LEADER, // as on Golden Cove
    FAKE_IBS,                      // with the driver's filter of modes
    FAKE_IBS_UNFILTERED,           // as before Linux 6.14
    FAKE_IBS_FOR_CPUS_ONLY,        // as before Linux 6.2
};

struct fake_pmu {
    unsigned counters;        // a larger group is refused
    unsigned taken;           // by a watchdog: a group that needs these opens, and never runs
    unsigned precision;       // the most that sampling allows
    bool ignores_precision;   // it accepts any, as Arm's driver does, and has none
    bool hybrid;              // a run spends 3/4 of its time on cpu_core, and 1/4 on cpu_atom
    bool is_intel;            // it names itself in sysfs as Intel's driver does
    bool needs_exclude_guest; // as Apple's does
    bool lacks_extended_type; // as Arm's hybrids did before Linux 6.6
    int refusal;              // an errno for every event, hardware or not
    bool lacks_format_lost;   // as before Linux 6.0
    enum fake_loads loads;
    bool forbids_kernel; // as perf_event_paranoid 2 does
    bool samples_all;    // every fault, whatever the period
    // What an event counts in a whole run. NULL gives 1,000,000; a negative number, ENOENT.
    double (*count)(const struct perf_event_attr *attr);

    unsigned busiest_run; // the outcome: the most hardware events that one process had
};

// Hardware samples are really the kernel's samples of page faults, and their data source is
// whatever r15 held, or x19 on AArch64. `pmu` must outlive its use.
void fake_pmu_install(struct fake_pmu *pmu);
// Adds the PMU of a kind of core to the installed one's sysfs. `cpus` is a list such as "4-7".
void fake_pmu_add_cores(const char *name, int type, const char *cpus);
// Harmless if none is installed.
void fake_pmu_remove(void);
