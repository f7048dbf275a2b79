#include "counters/measurement/hybrid.h"

#include "counters/measurement/event_name.h"

#include <math.h>
#include <string.h>

bool hybrid_is_efficiency_pmu(const char *pmu) {
    return strcmp(pmu, "cpu_atom") == 0 || strcmp(pmu, "cpu_lowpower") == 0;
}

// Such as armv8_cortex_a76, armv9_cortex_x2 and apple_firestorm_pmu.
static bool is_arm_pmu(const char *pmu) {
    return strncmp(pmu, "armv", 4) == 0 || strncmp(pmu, "apple_", 6) == 0;
}

// Intel's lines join that of cpu_core. Arm's events mean the same on each core, so the first leads.
static bool joins(const struct measured_event *part, const struct measured_event *leader) {
    struct event_name a = event_name_split(part->name), b = event_name_split(leader->name);
    if (strcasecmp(a.base, b.base) != 0 || a.user != b.user || a.kernel != b.kernel)
        return false;
    if (is_arm_pmu(a.pmu) && is_arm_pmu(b.pmu))
        return leader < part && strcmp(a.pmu, b.pmu) != 0;
    return hybrid_is_efficiency_pmu(a.pmu) && strcmp(b.pmu, "cpu_core") == 0;
}

// Each kind of core's count is already scaled to the whole run, so they are weighted, not added.
static struct measured_event join_cores(struct measured_event big,
                                        const struct measured_event *small) {
    if (!measured_event_has_value(&big)) {
        big.count = small->count;
        big.running_share = 0;
    }
    double together = big.running_share + small->running_share;
    double weight = small->running_share / together;
    big.count.value += weight * (small->count.value - big.count.value);
    big.count.low += weight * (small->count.low - big.count.low);
    big.count.high += weight * (small->count.high - big.count.high);
    big.running_share = fmin(1, together);
    big.status = together < 0.99 ? STATUS_SCALED : STATUS_COUNTED;
    return big;
}

bool hybrid_join(const struct measurement *measurement, const struct measured_event *event,
                 struct measured_event *joined, double *other_share) {
    *joined = *event;
    *other_share = 0;
    vector_each (other, &measurement->events) {
        if (joins(event, other))
            return false;
        if (!joins(other, event) || !measured_event_has_value(other) || !(other->running_share > 0))
            continue;
        *joined = join_cores(*joined, other);
        *other_share += other->running_share;
    }
    return true;
}
