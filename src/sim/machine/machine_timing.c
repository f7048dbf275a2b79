#include "sim/machine/machine_timing.h"

#include "base/memory.h"
#include "sim/machine/machine_file.h"

#include <stdio.h>
#include <string.h>

const struct timing_key timing_keys[] = {
    {"core.frequency", "GHz", "the clock, under load"},
    {"core.width", "", "instructions a cycle, at best"},
    {"core.window", "", "instructions in flight"},
    {"core.mispredict", "cycles", "lost to a mispredicted branch"},
    {"core.forward", "cycles", "from a store to a load of its value"},
    {"core.float", "cycles", "a floating-point addition or product"},
    {"core.divide", "cycles", "a 64-bit integer division"},
    {"l1d.latency", "cycles", "a load that hits L1"},
    {"l2.latency", "cycles", "added by going on to L2"},
    {"l3.latency", "cycles", "added by going on to L3"},
    {"memory.latency", "cycles", "added by going on to memory"},
    {"memory.parallel_misses", "", "loads from memory at once"},
    {"l2.bandwidth", "GB/s", "one core reading L2 in order"},
    {"l3.bandwidth", "GB/s", "one core reading L3 in order"},
    {"memory.bandwidth", "GB/s", "one core reading memory in order"},
    {"stlb.latency", "cycles", "added by going on to the STLB"},
    {"memory.walk", "cycles", "added by a page walk"},
    {"memory.parallel_walks", "", "page walks at once"},
    {"memory.fault", "cycles", "a new page's fault and release"},
    {"prefetcher.distance", "lines", "how far it runs ahead of a stream"},
    {"prefetcher.stride", "bytes", "the largest stride that it follows"},
    {"prefetcher.streams", "", "streams that it follows at once"},
    {NULL, NULL, NULL},
};

void key_list_add(struct key_list *list, const char *key) {
    size_t used = strlen(list->text);
    snprintf(list->text + used, sizeof list->text - used, "%s%s", used ? ", " : "", key);
}

// No key's name is a part of another's.
bool key_list_has(const struct key_list *list, const char *key) {
    return strstr(list->text, key);
}

bool machine_is_timing_key(const char *key) {
    for (const struct timing_key *each = timing_keys; each->name; each++)
        if (strcmp(each->name, key) == 0)
            return true;
    return false;
}

static bool is_of_level(const char *key, const char *level) {
    return strncmp(key, level, strlen(level)) == 0;
}

bool machine_needs_timing_key(const struct machine *machine, const char *key) {
    for (enum cache_level level = 0; level < CACHE_LEVELS; level++)
        if (is_of_level(key, cache_level_names[level]))
            return machine_has_cache(machine, level);
    return !is_of_level(key, tlb_level_names[LEVEL_STLB]) || machine->tlbs[LEVEL_STLB].entries;
}

static bool lacks(const struct machine *machine, const char *key) {
    return machine_needs_timing_key(machine, key) &&
           strcmp(machine_get_named(machine, key).text, "0") == 0;
}

struct key_list machine_fill_timing(struct machine *machine, const struct machine *from) {
    struct key_list filled = {""};
    struct error ignored;
    for (const struct timing_key *key = timing_keys; key->name; key++)
        if (lacks(machine, key->name) &&
            machine_set(machine, key->name, machine_get_named(from, key->name).text, &ignored) &&
            !lacks(machine, key->name))
            key_list_add(&filled, key->name);
    return filled;
}

struct key_list machine_take_preset_timing(struct machine *machine, const char *name) {
    struct key_list doubted = {""};
    struct machine_file timing;
    if (!machine_file_load_timing(name, &timing))
        return doubted;
    struct key_list published = machine_fill_timing(machine, &timing.machine);
    struct key_list generic = machine_take_generic_timing(machine);
    for (const struct timing_key *key = timing_keys; key->name; key++)
        if (key_list_has(&generic, key->name) ||
            (key_list_has(&published, key->name) && strstr(timing.unconfirmed, key->name)))
            key_list_add(&doubted, key->name);
    return doubted;
}

bool machine_check_timing(const struct machine *machine, struct error *error) {
    static const char *const required[] = {"l1d.latency", "l2.latency", "l3.latency",
                                           "memory.latency"};
    struct key_list missing = {""};
    for (size_t i = 0; i < COUNT_OF(required); i++)
        if (lacks(machine, required[i]))
            key_list_add(&missing, required[i]);
    return !*missing.text ||
           error_set(error,
                     "an estimate of time needs latencies, and the machine '%s' lacks %s; give "
                     "them in cycles, or write a machine file for this computer with 'cachecheck "
                     "calibrate -o FILE'",
                     machine->name, missing.text);
}

struct key_list machine_take_generic_timing(struct machine *machine) {
    struct machine_file timing;
    machine_file_load_timing("generic", &timing);
    return machine_fill_timing(machine, &timing.machine);
}
