// The simulation and the measurement that are being compared.
#pragma once

#include "driver/what_if.h"

struct sides {
    const struct profile *profile;
    const struct what_if *what_if;
    const struct measurement *measurement;
    const struct cpu *cpu; // NULL shows each meaning that is known
};

// The samples of user mode that an estimate of time is held against. NULL if either is missing.
const struct sampled_event *sides_timer(const struct sides *sides);
