#include "counters/hybrid.h"

#include "counters/event_name.h"

#include <math.h>
#include <string.h>

static const struct measured_event *counterpart(const struct measurement *measurement,
                                                const struct measured_event *event,
                                                const char *own_pmu, const char *other_pmu) {
    struct event_name name = event_name_split(event->name);
    if (strcmp(name.pmu, own_pmu) != 0)
        return NULL;
    vector_each (other, &measurement->events) {
        struct event_name other_name = event_name_split(other->name);
        if (strcmp(other_name.pmu, other_pmu) == 0 && strcasecmp(name.base, other_name.base) == 0 &&
            name.user == other_name.user && name.kernel == other_name.kernel)
            return other;
    }
    return NULL;
}

// Each kind of core's count is already scaled to the whole run, so they are weighted, not added.
static struct measured_event join_cores(struct measured_event big,
                                        const struct measured_event *small) {
    if (!small || !measured_event_has_value(small) || !(small->running_share > 0))
        return big;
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
                 struct measured_event *joined, double *atom_share) {
    const struct measured_event *small = counterpart(measurement, event, "cpu_core", "cpu_atom");
    *joined = join_cores(*event, small);
    *atom_share = small ? small->running_share : 0;
    return !counterpart(measurement, event, "cpu_atom", "cpu_core");
}
