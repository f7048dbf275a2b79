#include "counters/timing/calibrate.h"

bool timing_check_possible(struct error *error) {
    return error_set(error, "timing loads needs the translate engine, which exists only on x86-64");
}

struct calibration calibrate(void) {
    return (struct calibration){0};
}

delay_list time_random_loads(size_t bytes, size_t count) {
    (void)bytes, (void)count;
    return (delay_list){0};
}
