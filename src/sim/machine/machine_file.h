// Machines described in INI files, and the presets, which are such files. A key that a file leaves
// out is as on the generic machine. docs/traces.md has the format.
#pragma once

#include "sim/machine/machine.h"

struct machine_file {
    struct machine machine; // valid
    char unconfirmed[512];  // the keys that the file itself doubts, for people; or ""
};

// `name` is "generic", a preset in any letter case and with or without hyphens, or else a path.
bool machine_file_load(const char *name, struct machine_file *file, struct error *error);
// The generic machine with a preset's timing keys. False if `name` is no preset, or one with none.
bool machine_file_load_timing(const char *name, struct machine_file *file);

struct machine_preset {
    const char *name, *text;
    const char *timing; // or NULL; apart, since a latency adds the average access time to a report
};

// The last one has no name.
extern const struct machine_preset machine_presets[];
