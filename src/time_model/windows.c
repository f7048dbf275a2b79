#include "time_model/windows.h"

#include "base/number.h"

#include <math.h>
#include <stdbool.h>

enum {
    MEAN_GAP = 4000,
    LEAD_IN = 256,
    WARM_UP = 1500,
    SAMPLE = 4500,
    MODELLED_WHOLE = 500000,
    // After that, the weight is the root of the instructions so far over this: 70 at 100 million.
    THINNING = 20000,
    MOST_WEIGHT = 256,
    STRETCH = 1024, // bytes of code
};

static uint64_t choose_weight(struct windows *windows, struct window_history *history,
                              uint64_t address) {
    uint64_t weight = (uint64_t)fmin(sqrt((double)history->instructions / THINNING), MOST_WEIGHT);
    uint64_t stretch = address / STRETCH, visits = weight;
    if (stretch == windows->stretch)
        map_set(&history->visits, stretch, visits = map_get(&history->visits, stretch) + 1);
    windows->stretch = stretch;
    return visits < weight ? visits : weight;
}

static void begin(struct windows *windows, enum window_phase phase, uint64_t instructions) {
    windows->phase = phase;
    windows->left = instructions;
}

// Each gap earns its share of a window, and a thread's first window comes at once.
static bool earns_window(struct windows *windows, struct window_history *history,
                         uint64_t address) {
    if (!windows->weight)
        windows->credit = SAMPLE;
    windows->weight = choose_weight(windows, history, address);
    windows->credit += MEAN_GAP / windows->weight;
    if (windows->phase != PHASE_GAP || windows->credit < SAMPLE)
        return false;
    windows->credit -= SAMPLE;
    return true;
}

void windows_advance(struct windows *windows, struct window_history *history, uint64_t address) {
    if (windows->phase == PHASE_LEAD_IN) {
        begin(windows, PHASE_WARM_UP, WARM_UP);
    } else if (windows->phase == PHASE_WARM_UP) {
        begin(windows, PHASE_SAMPLE, SAMPLE);
    } else if (history->instructions < MODELLED_WHOLE) {
        windows->weight = 1;
        begin(windows, PHASE_SAMPLE, SAMPLE);
    } else if (earns_window(windows, history, address)) {
        begin(windows, PHASE_LEAD_IN, LEAD_IN);
    } else {
        begin(windows, PHASE_GAP, MEAN_GAP / 2 + number_random(&windows->random) % MEAN_GAP);
    }
}
