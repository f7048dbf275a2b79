#include "counters/calibration/timings.h"

#include <math.h>

const char *const probe_names[PROBE_COUNT] = {
    [PROBE_ADD] = "add",
    [PROBE_MIX] = "mix",
    [PROBE_BRANCH] = "branch",
    [PROBE_FORWARD] = "forward",
    [PROBE_FLOAT] = "float",
    [PROBE_DIVIDE] = "divide",
    [PROBE_L1] = "l1",
    [PROBE_NEAR] = "near",
    [PROBE_NEAR_PAGES] = "near_pages",
    [PROBE_L2_READ] = "l2_read",
    [PROBE_L3_READ] = "l3_read",
    [PROBE_PAGES] = "pages",
    [PROBE_PACKED] = "packed",
    [PROBE_PARALLEL_PAGES] = "parallel_pages",
    [PROBE_FILLER] = "filler",
    [PROBE_SIZE] = "size",
    [PROBE_MEMORY_READ] = "memory_read",
    [PROBE_CHAINS] = "chains",
    [PROBE_STRIDE] = "stride",
    [PROBE_STREAMS] = "streams",
    [PROBE_FAULT] = "fault",
};

static struct timing_point *find(const struct timings *timings, enum probe_kind probe, uint64_t x) {
    vector_each (point, &timings->of[probe])
        if (point->x == x)
            return point;
    return NULL;
}

// A window that a coarse clock missed says nothing.
void timings_add(struct timings *timings, enum probe_kind probe, uint64_t x, double ns) {
    if (!(ns > 0))
        return;
    if (!find(timings, probe, x))
        vector_push(&timings->of[probe], (struct timing_point){.x = x});
    struct timing_point *point = find(timings, probe, x);
    vector_push(&point->windows, ns);
    double *windows = point->windows.items;
    size_t place = point->windows.count - 1;
    for (; place && windows[place - 1] > ns; place--)
        windows[place] = windows[place - 1];
    windows[place] = ns;
}

double timings_at(const struct timings *timings, enum probe_kind probe, uint64_t x) {
    const struct timing_point *point = find(timings, probe, x);
    return point ? point->windows.items[probe < PROBE_SIZE ? 0 : point->windows.count / 2] : NAN;
}

void timings_free(struct timings *timings) {
    for (enum probe_kind probe = 0; probe < PROBE_COUNT; probe++) {
        vector_each (point, &timings->of[probe])
            vector_free(&point->windows);
        vector_free(&timings->of[probe]);
    }
}
