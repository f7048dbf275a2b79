// What the caller of a simulation may supply.
#pragma once

#include "sim/counts/metric.h"
#include "sim/stream/stream.h"

// Hears of each miss that counts towards a metric such as l2.read_misses, in the order in which
// they happen. A consumer embeds this as its first member.
struct miss_observer {
    enum metric metric;
    void (*miss)(struct miss_observer *observer, const struct stream_site *site);
};

// Tells which function a site is in. Two sites of one module have the same key only if they are in
// the same function; any value can be a key. `path` is the module's, or NULL if that was never
// announced. It is called on one thread at a time. A supplier embeds this as its first member.
struct function_finder {
    uint64_t (*function_of)(struct function_finder *finder, const char *path,
                            const struct stream_site *site);
};
