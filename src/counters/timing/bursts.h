// Other work on the core, such as another guest on its second thread, comes in bursts. It slows
// every level and evicts lines. It shows in the noise of loads that hit, whatever the program's
// loads did.
#pragma once

#include "counters/measurement/timed_loads.h"

// Leaves bursts out of the calibrations, marks the samples that fell into one, and gives their
// share.
//
// Each delay's `hit` also becomes the mean of its neighbours'. Under a coarse clock, where one hit
// says little, the other two numbers are then counted from that mean. So call it only once, while
// the samples are in their order.
double bursts_find(struct timed_loads *timed);
