#include "counters/calibration/instructions.h"

size_t instructions_mix(size_t rounds __attribute__((unused))) {
    return 0;
}

filler_function *instructions_filler(size_t count __attribute__((unused))) {
    return NULL;
}
