// An access or a fetch that no hint settled, on any machine.
#pragma once

#include "sim/model/model.h"

void general_lookup(struct core *core, uint64_t address, uint32_t size, enum origin origin,
                    uint32_t tally);
// A flush, or one of Dinero's cache controls.
void general_control(struct core *core, const struct access *access, uint32_t tally);
// Counts what it means that a load or store leaves its first line.
void general_count_split(struct core *core, uint64_t address, uint32_t size, enum origin origin,
                         uint32_t tally);
