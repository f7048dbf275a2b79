#include "counters/events/cpu.h"

#include "base/memory.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

static const struct cpu cpus[] = {
    {"skylake", CPU_SKYLAKE, "skylake"},
    {"skylake-server", CPU_SKYLAKE, "skylake-server"},
    {"ice-lake", CPU_SKYLAKE, "ice-lake"},
    {"tiger-lake", CPU_TIGER_LAKE, "ice-lake"},
    {"golden-cove", CPU_GOLDEN_COVE, "golden-cove"},
    {"sapphire-rapids", CPU_GOLDEN_COVE, "sapphire-rapids"},
    {"lion-cove", CPU_LION_COVE, NULL},
    {"haswell", CPU_HASWELL, NULL},
    {"gracemont", CPU_GRACEMONT, NULL},
    {"zen2", CPU_ZEN2, "zen2"},
    {"zen1", CPU_ZEN2, NULL},
    {"zen3", CPU_ZEN3, "zen3"},
    {"zen4", CPU_ZEN3, "zen4"},
    {"zen5", CPU_ZEN3, "zen5"},
    {"neoverse-n1", CPU_NEOVERSE, "neoverse-n1"},
    {"neoverse", CPU_NEOVERSE, NULL},
    {"arm", CPU_ARM, NULL},
    {"unknown", CPU_UNKNOWN, NULL},
};

// Other names that people know these by.
static const char *const aliases[][2] = {
    {"broadwell", "haswell"},
    {"kaby-lake", "skylake"},
    {"coffee-lake", "skylake"},
    {"comet-lake", "skylake"},
    {"cascade-lake", "skylake-server"},
    {"rocket-lake", "ice-lake"},
    {"alder-lake", "golden-cove"},
    {"raptor-lake", "golden-cove"},
    {"meteor-lake", "golden-cove"},
    {"emerald-rapids", "sapphire-rapids"},
    {"granite-rapids", "sapphire-rapids"},
    {"lunar-lake", "lion-cove"},
    {"arrow-lake", "lion-cove"},
    {"panther-lake", "lion-cove"},
    {"alder-lake-n", "gracemont"},
    {"sierra-forest", "gracemont"},
    {"zen", "zen2"},
    {"neoverse-n2", "neoverse"},
    {"neoverse-v1", "neoverse"},
    {"neoverse-v2", "neoverse"},
};

enum vendor {
    VENDOR_OTHER,
    VENDOR_INTEL,
    VENDOR_AMD,
    VENDOR_ARM
};

// On Arm, the implementer stands in for the family and the part number for the model.
struct model_range {
    enum vendor vendor;
    unsigned long family, first, last;
    const char *name;
};

// The first match counts.
static const struct model_range models[] = {
    {VENDOR_INTEL, 6, 0x3c, 0x3d, "haswell"}, // with Broadwell
    {VENDOR_INTEL, 6, 0x3f, 0x3f, "haswell"},
    {VENDOR_INTEL, 6, 0x45, 0x47, "haswell"},
    {VENDOR_INTEL, 6, 0x4f, 0x4f, "haswell"},
    {VENDOR_INTEL, 6, 0x56, 0x56, "haswell"},
    {VENDOR_INTEL, 6, 0x4e, 0x4e, "skylake"},
    {VENDOR_INTEL, 6, 0x5e, 0x5e, "skylake"},
    {VENDOR_INTEL, 6, 0x8e, 0x8e, "skylake"}, // Kaby Lake and Coffee Lake
    {VENDOR_INTEL, 6, 0x9e, 0x9e, "skylake"},
    {VENDOR_INTEL, 6, 0xa5, 0xa6, "skylake"}, // Comet Lake
    {VENDOR_INTEL, 6, 0x55, 0x55, "skylake-server"},
    {VENDOR_INTEL, 6, 0x6a, 0x6a, "ice-lake"},
    {VENDOR_INTEL, 6, 0x6c, 0x6c, "ice-lake"},
    {VENDOR_INTEL, 6, 0x7d, 0x7e, "ice-lake"},
    {VENDOR_INTEL, 6, 0x8c, 0x8d, "tiger-lake"},
    {VENDOR_INTEL, 6, 0xa7, 0xa7, "ice-lake"},    // Rocket Lake
    {VENDOR_INTEL, 6, 0x97, 0x97, "golden-cove"}, // Alder Lake
    {VENDOR_INTEL, 6, 0x9a, 0x9a, "golden-cove"},
    {VENDOR_INTEL, 6, 0xb7, 0xb7, "golden-cove"}, // Raptor Lake
    {VENDOR_INTEL, 6, 0xba, 0xba, "golden-cove"},
    {VENDOR_INTEL, 6, 0xbf, 0xbf, "golden-cove"},
    {VENDOR_INTEL, 6, 0xaa, 0xaa, "golden-cove"}, // Meteor Lake
    {VENDOR_INTEL, 6, 0xac, 0xac, "golden-cove"},
    {VENDOR_INTEL, 6, 0xb5, 0xb5, "golden-cove"}, // Arrow Lake U, which has Meteor Lake's cores
    {VENDOR_INTEL, 6, 0xbd, 0xbd, "lion-cove"},   // Lunar Lake
    {VENDOR_INTEL, 6, 0xc5, 0xc6, "lion-cove"},   // Arrow Lake
    {VENDOR_INTEL, 6, 0xcc, 0xcc, "lion-cove"},   // Panther Lake
    {VENDOR_INTEL, 6, 0xbe, 0xbe, "gracemont"},   // Alder Lake N
    {VENDOR_INTEL, 6, 0xaf, 0xaf, "gracemont"},   // Sierra Forest
    {VENDOR_INTEL, 6, 0x8f, 0x8f, "sapphire-rapids"},
    {VENDOR_INTEL, 6, 0xcf, 0xcf, "sapphire-rapids"}, // Emerald Rapids
    {VENDOR_INTEL, 6, 0xad, 0xae, "sapphire-rapids"}, // Granite Rapids
    {VENDOR_AMD, 0x17, 0x00, 0x2f, "zen1"},
    {VENDOR_AMD, 0x17, 0x30, 0xff, "zen2"},
    {VENDOR_AMD, 0x19, 0x10, 0x1f, "zen4"},
    {VENDOR_AMD, 0x19, 0x60, 0xaf, "zen4"},
    {VENDOR_AMD, 0x19, 0x00, 0xff, "zen3"},
    {VENDOR_AMD, 0x1a, 0x00, 0x4f, "zen5"},
    {VENDOR_AMD, 0x1a, 0x60, 0x7f, "zen5"},
    {VENDOR_ARM, 0x41, 0xd0c, 0xd0c, "neoverse-n1"},
    {VENDOR_ARM, 0x41, 0xd40, 0xd40, "neoverse"}, // V1
    {VENDOR_ARM, 0x41, 0xd49, 0xd49, "neoverse"}, // N2
    {VENDOR_ARM, 0x41, 0xd4f, 0xd4f, "neoverse"}, // V2
    {VENDOR_ARM, 0x61, 0x000, 0xfff, "unknown"},  // Apple has a PMU of its own
};

const struct cpu *cpu_list(size_t *count) {
    *count = COUNT_OF(cpus);
    return cpus;
}

const struct cpu *cpu_unknown(void) {
    return &cpus[COUNT_OF(cpus) - 1];
}

static bool same_name(const char *a, const char *b) {
    for (;; a++, b++) {
        a += strspn(a, "-_ ");
        b += strspn(b, "-_ ");
        if (tolower((unsigned char)*a) != tolower((unsigned char)*b))
            return false;
        if (!*a)
            return true;
    }
}

const struct cpu *cpu_find(const char *name, struct error *error) {
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        if (same_name(name, aliases[i][0]))
            name = aliases[i][1];
    char known[256];
    int used = 0;
    for (size_t i = 0; i < COUNT_OF(cpus); i++) {
        if (same_name(name, cpus[i].name))
            return &cpus[i];
        used += snprintf(known + used, sizeof known - (size_t)used, "%s%s", i ? ", " : "",
                         cpus[i].name);
    }
    error_format(error, "there is no CPU called '%s'; choose from %s", name, known);
    return NULL;
}

// The value on a line of the form "KEY : VALUE", or NULL if the line has another key.
static const char *value_of(const char *line, const char *key) {
    if (strncmp(line, key, strlen(key)) != 0)
        return NULL;
    line += strlen(key);
    line += strspn(line, " \t");
    return *line == ':' ? line + 1 : NULL;
}

static enum vendor vendor_named(const char *text) {
    return strstr(text, "GenuineIntel")   ? VENDOR_INTEL
           : strstr(text, "AuthenticAMD") ? VENDOR_AMD
                                          : VENDOR_OTHER;
}

static void read_identity(FILE *file, struct model_range *identity) {
    char line[256];
    while (fgets(line, sizeof line, file) && line[0] != '\n') {
        const char *value;
        if ((value = value_of(line, "vendor_id")))
            identity->vendor = vendor_named(value);
        if (value_of(line, "CPU implementer"))
            identity->vendor = VENDOR_ARM;
        if ((value = value_of(line, "cpu family")) || (value = value_of(line, "CPU implementer")))
            identity->family = strtoul(value, NULL, 0);
        if ((value = value_of(line, "model")) || (value = value_of(line, "CPU part")))
            identity->first = strtoul(value, NULL, 0);
    }
}

static const struct cpu *cpu_of_model(struct model_range found) {
    struct error never;
    for (const struct model_range *known = models; known < models + COUNT_OF(models); known++)
        if (known->vendor == found.vendor && known->family == found.family &&
            known->first <= found.first && found.first <= known->last)
            return cpu_find(known->name, &never);
    return found.vendor == VENDOR_ARM ? cpu_find("arm", &never) : cpu_unknown();
}

const struct cpu *cpu_identify(const char *path) {
    FILE *file = fopen(path, "re");
    if (!file)
        return cpu_unknown();
    struct model_range found = {0};
    read_identity(file, &found);
    fclose(file);
    return cpu_of_model(found);
}

const struct cpu *cpu_from_perf(const char *id) {
    if (strncmp(id, "0x", 2) == 0) {
        unsigned long midr = strtoul(id, NULL, 16);
        return cpu_of_model(
            (struct model_range){VENDOR_ARM, midr >> 24 & 0xff, .first = midr >> 4 & 0xfff});
    }
    struct model_range found = {.vendor = vendor_named(id)};
    char *rest = strchr(id, ',');
    found.family = rest ? strtoul(rest + 1, &rest, 10) : 0;
    found.first = rest && *rest ? strtoul(rest + 1, NULL, 10) : 0;
    return cpu_of_model(found);
}

const struct cpu *cpu_host(void) {
    return cpu_identify("/proc/cpuinfo");
}
