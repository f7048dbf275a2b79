// The keys that an estimate of time needs, and where those that a machine lacks come from. A key is
// lacking while it is 0. That of an absent level is never needed, and never filled.
#pragma once

#include "sim/machine/machine.h"

struct timing_key {
    const char *name, *unit, *meaning;
};

// The last one has no name.
extern const struct timing_key timing_keys[];

// For people: "core.width, core.window", or "".
struct key_list {
    char text[512];
};

void key_list_add(struct key_list *list, const char *key);
bool key_list_has(const struct key_list *list, const char *key);

bool machine_is_timing_key(const char *key);
bool machine_needs_timing_key(const struct machine *machine, const char *key);
// Gives each lacking key the value that it has in `from`, and says which keys that changed.
struct key_list machine_fill_timing(struct machine *machine, const struct machine *from);

// Fills every lacking key with the timing of a preset, whose `name` is as for machine_file_load.
// Gives those of them that are unconfirmed. Does nothing for a path or `single`.
struct key_list machine_take_preset_timing(struct machine *machine, const char *name);
// Fails, naming the keys and `calibrate`, if memory or a data cache has no latency.
bool machine_check_timing(const struct machine *machine, struct error *error);
// Fills the lacking keys with those of `generic`, and says which they were.
struct key_list machine_take_generic_timing(struct machine *machine);
