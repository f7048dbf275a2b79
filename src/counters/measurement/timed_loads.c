#include "counters/measurement/timed_loads.h"

static int16_t excess(uint32_t time, uint32_t baseline) {
    int64_t ticks = (int64_t)time - baseline;
    return (int16_t)(ticks > INT16_MAX ? INT16_MAX : ticks < INT16_MIN ? INT16_MIN : ticks);
}

struct delay delay_of(const struct load_clock *clock, enum hierarchy hierarchy) {
    const uint32_t *ticks =
        &clock->ticks[hierarchy == HIERARCHY_CACHES ? CLOCK_LOAD : CLOCK_TRANSLATION];
    uint32_t second = ticks[2] - ticks[1];
    return (struct delay){excess(ticks[1] - ticks[0], second), excess(ticks[3] - ticks[2], second),
                          excess(second, 0)};
}

void calibration_free(struct calibration *calibration) {
    for (enum hierarchy hierarchy = 0; hierarchy < HIERARCHIES; hierarchy++)
        for (unsigned level = 0; level < MOST_LEVELS; level++)
            vector_free(&calibration->known[hierarchy][level]);
}

void timed_loads_free(struct timed_loads *timed) {
    vector_each (calibration, &timed->calibrations)
        calibration_free(calibration);
    vector_free(&timed->calibrations);
    vector_free(&timed->sites);
    vector_free(&timed->samples);
    *timed = (struct timed_loads){0};
}
