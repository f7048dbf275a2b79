#include "time_model/windows.h"

#include "base/number.h"

enum {
    WARM_UP = 1500,
    SAMPLE = 4500,
    MODELLED_WHOLE = 1000000, // the weight rises by one for each so many instructions
    MOST_WEIGHT = 64,
};

void windows_advance(struct windows *windows, uint64_t instructions) {
    if (windows->phase != PHASE_SAMPLE && windows->weight) {
        windows->phase++;
        windows->left = windows->phase == PHASE_WARM_UP ? WARM_UP : SAMPLE;
        return;
    }
    uint64_t weight = 1 + instructions / MODELLED_WHOLE;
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
