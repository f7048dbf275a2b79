// Chooses the places whose timed loads are judged.
#pragma once

#include "compare/timed/load_place.h"

// NULL if the measurement has timed no run. The profile gains any sites that only it has.
struct load_places *load_places_new(struct profile *profile, const struct naming *naming,
                                    const struct measurement *measurement);
// It takes NULL.
void load_places_delete(struct load_places *places);

// From another simulation of the same program.
void load_places_add_effect(struct load_places *places, enum effect effect,
                            const struct sim_result *result, struct profile *profile,
                            const struct naming *naming);
