// The files that code comes from, numbered as the stream announces them.
#pragma once

#include "base/proc_maps.h"
#include "symbols/perf_map.h"
#include "symbols/symbols.h"
#include "trace/follow/tracee.h"

enum module_kind {
    MODULE_FILE, // an ELF file
    MODULE_VDSO,
    MODULE_GENERATED, // all other code
};

struct module {
    uint32_t number;
    enum module_kind kind;
    char *path;
    uint64_t inode;
    // Only if something is watched:
    struct image *image;
    struct map probes;                    // file offset to struct probe, packed
    VECTOR(struct symbol) waiting_probes; // functions whose returns must be seen at once, by offset
    VECTOR(struct symbol) wrappers;       // of allocators, by offset and in order
};

struct modules *modules_new(void);
void modules_delete(struct modules *modules);
// Announces the module if it is new. Generated code has one for each lineage.
const struct module *modules_find(struct tracer *tracer, const struct mapping *mapping,
                                  const struct lineage *lineage);
