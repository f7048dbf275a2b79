// Divides a whole number by weights, so that the parts add up to it.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// What is left to divide, and the sum of the weights that are yet to come.
struct apportioning {
    uint64_t amount;
    double weight;
};

// The `last` part gets all that is left, even where no part had any weight.
static inline uint64_t apportion(struct apportioning *rest, double weight, bool last) {
    uint64_t part = rest->amount;
    if (!last && !(weight > 0))
        part = 0;
    else if (!last && weight < rest->weight)
        part = (uint64_t)((double)part * weight / rest->weight + 0.5);
    part = part < rest->amount ? part : rest->amount;
    rest->amount -= part;
    rest->weight -= weight;
    return part;
}
