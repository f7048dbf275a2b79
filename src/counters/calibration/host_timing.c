#include "counters/calibration/host_timing.h"

#include "counters/calibration/derive.h"
#include "counters/calibration/probes.h"
#include "counters/kernel/perf.h"
#include "counters/native/page_sizes.h"

#include <sched.h>

static const struct probes_request quick = {.seconds = 1.5};

// A program that is started later must not inherit the choice of cores.
static bool probe(const struct machine *host, struct probes_request request,
                  struct timings *timings, struct error *error) {
    cpu_set_t allowed;
    bool known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    perf_keep_to_performance_cores();
    bool probed = probes_run(host, request, timings, error);
    if (known)
        sched_setaffinity(0, sizeof allowed, &allowed);
    return probed;
}

bool host_timing_measure(double seconds, void (*progress)(double share_done),
                         struct host_timing *timing, struct error *error) {
    *timing = (struct host_timing){0};
    struct machine host;
    host_machine(&host, &timing->assumed);
    if (!probe(&host, (struct probes_request){seconds, true, progress}, &timing->timings, error))
        return false;
    timing->machine = derive_timing(&host, &timing->timings);
    timing->listed_l3 = host.caches[LEVEL_L3].size;
    uint64_t l3_size = derive_l3_size(&timing->machine, &timing->timings);
    timing->machine.huge = page_sizes_granted();
    timing->machine.splits_huge = timing->machine.huge != HUGE_NEVER &&
                                  derive_small_entries(&timing->machine, &timing->timings);
    timing->unmeasured = machine_take_generic_timing(&timing->machine);
    if (l3_size)
        timing->machine.caches[LEVEL_L3].size = l3_size;
    else if (timing->listed_l3)
        key_list_add(&timing->unmeasured, "l3.size");
    return true;
}

void host_timing_free(struct host_timing *timing) {
    timings_free(&timing->timings);
}

bool host_timing_fill(struct machine *machine, struct error *error) {
    struct machine complete = *machine, host;
    if (!*machine_take_generic_timing(&complete).text)
        return true;
    host_machine(&host, &(struct host_assumptions){""});
    struct timings timings = {0};
    if (!probe(&host, quick, &timings, error))
        return false;
    struct machine timed = derive_timing(&host, &timings);
    machine_fill_timing(machine, &timed);
    timings_free(&timings);
    return true;
}
