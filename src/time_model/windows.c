#include "time_model/windows.h"

#include "base/number.h"

#include <math.h>

enum {
    WARM_UP = 1500,
    SAMPLE = 4500,
    MODELLED_WHOLE = 500000,
    // After that, the weight is the root of the instructions so far over this: 70 at 100 million.
    THINNING = 20000,
    MOST_WEIGHT = 256,
};

void windows_advance(struct windows *windows, uint64_t instructions) {
    if (windows->phase != PHASE_SAMPLE && windows->weight) {
        windows->phase++;
        windows->left = windows->phase == PHASE_WARM_UP ? WARM_UP : SAMPLE;
        return;
    }
    uint64_t weight =
        instructions < MODELLED_WHOLE ? 1 : (uint64_t)sqrt((double)instructions / THINNING);
    windows->weight = weight < MOST_WEIGHT ? weight : MOST_WEIGHT;
    if (windows->weight == 1) {
        windows->phase = PHASE_SAMPLE;
        windows->left = SAMPLE;
        return;
    }
    uint64_t mean_gap = (windows->weight - 1) * SAMPLE - WARM_UP;
    windows->phase = PHASE_GAP;
    windows->left = mean_gap / 2 + number_random(&windows->random) % mean_gap;
}
