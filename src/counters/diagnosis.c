#include "counters/diagnosis.h"
#include "counters/timing/bursts.h"
#include "counters/timing/calibrate.h"
#include "counters/timing/miss_shares.h"

#include "base/kernel_file.h"
#include "counters/events/counter.h"
#include "counters/kernel/core_pmus.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <unistd.h>

#define CPU_FOLDER "/sys/devices/system/cpu"

void diagnosis_add(struct diagnosis *diagnosis, const char *subject, const char *state,
                   const char *remedy) {
    vector_push(&diagnosis->items, (struct diagnosis_item){subject, string_copy(state),
                                                           remedy ? string_copy(remedy) : NULL});
}

static void add_number(struct diagnosis *diagnosis, const char *subject, const char *setting,
                       long value, const char *remedy) {
    char state[96];
    snprintf(state, sizeof state, "kernel.%s is %ld", setting, value);
    diagnosis_add(diagnosis, subject, state, remedy);
}

static void check_counters(struct diagnosis *diagnosis) {
    const struct cpu *cpu = cpu_host();
    diagnosis_add(diagnosis, "CPU", cpu->name,
                  cpu->family == CPU_UNKNOWN ? "generic events are taken at their word; if it is "
                                               "like a known CPU, give that to 'compare --cpu'"
                                             : NULL);
    struct error refusal;
    bool allowed = perf_check_allowed(&refusal);
    diagnosis_add(diagnosis, "perf_event_open",
                  allowed ? "works: page faults and timer samples" : "refused",
                  allowed ? NULL : refusal.message);
    if (!allowed)
        diagnosis_add(diagnosis, "PMU", "unknown", "allow perf_event_open first");
    else if (!perf_has_pmu())
        diagnosis_add(diagnosis, "PMU", "none: misses cannot be counted here",
                      "use bare metal or pass the PMU to this guest (QEMU: -cpu host), or give "
                      "another machine's 'perf stat' output to 'cachecheck compare'");
    else if (!perf_has_miss_events())
        diagnosis_add(diagnosis, "PMU", "limited: the kernel knows no event for misses",
                      "give the CPU's own codes to -e; if they count nothing, as under an "
                      "emulator, use bare metal");
    else
        diagnosis_add(diagnosis, "PMU",
                      core_pmus_read().count > 1 ? "hybrid: the performance cores are used"
                                                 : "works: misses can be counted",
                      NULL);
}

static void check_breakpoints(struct diagnosis *diagnosis) {
    struct event event = event_execution((uintptr_t)diagnose_machine);
    struct counter counter;
    int cause = counter_open(&counter, &event, 0, COUNT_ON_REQUEST);
    counter_finish(&counter, &(struct reading){0});
    struct error refusal; // which has been shown already
    char *remedy = cause && perf_check_allowed(&refusal) ? perf_explain(&event.attr, cause) : NULL;
    diagnosis_add(diagnosis, "breakpoints",
                  cause ? "unavailable" : "work: exact counts check the trace", remedy);
    free(remedy);
}

static void check_settings(struct diagnosis *diagnosis) {
    long paranoia = perf_setting("perf_event_paranoid", 2);
    add_number(diagnosis, "paranoia level", "perf_event_paranoid", paranoia,
               perf_needs_root()
                   ? "only root may measure, and CAP_PERFMON is not enough; run 'sudo sysctl "
                     "kernel.perf_event_paranoid=2'"
                   : NULL);
    long rate = perf_setting("perf_event_max_sample_rate", 0);
    add_number(diagnosis, "sample rate", "perf_event_max_sample_rate", rate,
               rate < 50000 ? "the kernel lowers this limit by itself; run 'sudo sysctl "
                              "kernel.perf_event_max_sample_rate=100000'"
                            : NULL);
    if (perf_setting("nmi_watchdog", 0))
        add_number(diagnosis, "NMI watchdog", "nmi_watchdog", 1,
                   "it holds a counter, which may cost extra runs; run 'sudo sysctl "
                   "kernel.nmi_watchdog=0'");
}

static void check_container(struct diagnosis *diagnosis) {
    const char *kind = access("/.dockerenv", F_OK) == 0          ? "Docker"
                       : access("/run/.containerenv", F_OK) == 0 ? "Podman"
                       : getenv("KUBERNETES_SERVICE_HOST")       ? "Kubernetes"
                       : getenv("container")                     ? getenv("container")
                                                                 : NULL;
    struct error refusal;
    diagnosis_add(diagnosis, "container", kind ? kind : "none detected",
                  kind && !perf_check_allowed(&refusal) ? perf_container_remedy() : NULL);
}

// The child is never released, so it runs no program.
static void check_tracing(struct diagnosis *diagnosis) {
    struct child child;
    struct error error;
    if (!child_start(&child, &(struct launch){.argv = (char *[]){"true", NULL}}, &error)) {
        diagnosis_add(diagnosis, "ptrace", "unknown", error.message);
        return;
    }
    int cause = ptrace(PTRACE_SEIZE, child.pid, 0, 0) == 0 ? 0 : errno;
    child_kill(&child);
    child_close(&child);
    const char *remedy =
        perf_setting("yama/ptrace_scope", 0) > 1
            ? "run 'sudo sysctl kernel.yama.ptrace_scope=1'; level 3 needs a reboot"
            : "leave the debugger, or start the container with '--cap-add SYS_PTRACE'";
    diagnosis_add(diagnosis, "ptrace",
                  cause ? "refused: only saved traces can be simulated"
                        : "works: programs can be traced",
                  cause ? remedy : NULL);
    diagnosis_add(
        diagnosis, "addresses",
        child.randomised ? "randomised: they differ between runs" : "the same in every run",
        child.randomised ? "start the container with '--security-opt seccomp=unconfined'" : NULL);
}

static void check_frequency(struct diagnosis *diagnosis) {
    const char *hidden = "not visible here, as in most guests";
    struct kernel_text governor = kernel_file(CPU_FOLDER "/cpu0/cpufreq/scaling_governor");
    bool steady = !governor.text[0] || strcmp(governor.text, "performance") == 0;
    diagnosis_add(diagnosis, "governor", governor.text[0] ? governor.text : hidden,
                  steady ? NULL
                         : "times will vary; run 'sudo cpupower frequency-set -g performance'");
    char no_turbo = kernel_file(CPU_FOLDER "/intel_pstate/no_turbo").text[0];
    char boost = kernel_file(CPU_FOLDER "/cpufreq/boost").text[0];
    const char *remedy = no_turbo == '0' ? "times will vary; as root, write 1 to " CPU_FOLDER
                                           "/intel_pstate/no_turbo"
                         : boost == '1' ? "times will vary; as root, write 0 to " CPU_FOLDER
                                          "/cpufreq/boost"
                                        : NULL;
    diagnosis_add(diagnosis, "turbo", remedy ? "on" : no_turbo || boost ? "off" : hidden, remedy);
}

// The file lists the modes, with the chosen one in brackets.
static void check_huge_pages(struct diagnosis *diagnosis) {
    struct kernel_text modes = kernel_file("/sys/kernel/mm/transparent_hugepage/enabled");
    const char *state =
        strstr(modes.text, "[always]")    ? "always; off in measured runs unless asked for"
        : strstr(modes.text, "[madvise]") ? "madvise; off in measured runs unless asked for"
                                          : NULL;
    diagnosis_add(diagnosis, "huge pages", state ? state : "never",
                  state ? NULL
                        : "to measure 2M pages, as root write madvise to "
                          "/sys/kernel/mm/transparent_hugepage/enabled");
}

// As in "l2 +3.5 ns, l3 +30 ns, memory +110 ns".
static void check_timed_levels(struct diagnosis *diagnosis, const struct load_levels *levels,
                               enum hierarchy hierarchy) {
    const struct mixture *mixture = levels->mixtures[hierarchy];
    char state[256];
    int used = snprintf(state, sizeof state,
                        "over a hit in %s:", hierarchy == HIERARCHY_CACHES ? "l1d" : "dtlb");
    bool all = true;
    for (const struct timed_level_facts *facts = timed_levels; facts < timed_levels + TIMED_LEVELS;
         facts++) {
        if (facts->hierarchy != hierarchy)
            continue;
        size_t room = sizeof state - (size_t)used;
        const char *comma = facts->level ? "," : "";
        if (mixture_separates(mixture, facts->level))
            used += snprintf(state + used, room, "%s %s +%.1f ns", comma, facts->below,
                             mixture_added_ns(mixture, facts->level + 1));
        else
            used += snprintf(state + used, room, "%s %s cannot be told from %s", comma,
                             facts->below, facts->name);
        all &= mixture_separates(mixture, facts->level);
    }
    diagnosis_add(diagnosis, hierarchy == HIERARCHY_CACHES ? "  caches" : "  TLBs", state,
                  all ? NULL : "that takes a finer clock, a quieter machine or a PMU");
}

static void check_timed_loads(struct diagnosis *diagnosis) {
    struct error refusal;
    if (!timing_check_possible(&refusal)) {
        diagnosis_add(diagnosis, "timed loads", "unavailable", refusal.message);
        return;
    }
    struct timed_loads timed = {0};
    const struct calibration *calibration = vector_push(&timed.calibrations, calibrate());
    char *state =
        string_format("work: as far as a clock with steps of %.1f ns tells these levels apart",
                      calibration->step / calibration->ticks_per_ns);
    diagnosis_add(diagnosis, "timed loads", state, NULL);
    free(state);
    bursts_find(&timed);
    struct load_levels levels = load_levels_open(&timed);
    for (enum hierarchy hierarchy = 0; hierarchy < HIERARCHIES; hierarchy++)
        check_timed_levels(diagnosis, &levels, hierarchy);
    load_levels_close(&levels);
    timed_loads_free(&timed);
}

struct diagnosis diagnose_machine(void) {
    struct diagnosis diagnosis = {0};
    check_counters(&diagnosis);
    check_timed_loads(&diagnosis);
    check_breakpoints(&diagnosis);
    check_settings(&diagnosis);
    check_container(&diagnosis);
    check_tracing(&diagnosis);
    check_frequency(&diagnosis);
    check_huge_pages(&diagnosis);
    return diagnosis;
}

void diagnosis_free(struct diagnosis *diagnosis) {
    vector_each (item, &diagnosis->items) {
        free(item->state);
        free(item->remedy);
    }
    vector_free(&diagnosis->items);
}
