// Machines described in INI files, and the presets, which are such files. A key that a file leaves
// out is as on the generic machine. docs/traces.md has the format.
#pragma once

#include "sim/machine/machine.h"

struct machine_file {
    struct machine machine; // valid
    char unconfirmed[256];  // the keys that the file itself doubts, for people; or ""
};

// `name` is "generic", a preset in any letter case and with or without hyphens, or else a path.
bool machine_file_load(const char *name, struct machine_file *file, struct error *error);

struct machine_preset {
    const char *name, *text;
};

// The last one has no name.
extern const struct machine_preset machine_presets[];
