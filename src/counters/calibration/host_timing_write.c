#include "counters/calibration/host_timing.h"

#include <string.h>

static void write_key(const struct host_timing *timing, const char *key, const char *comment,
                      FILE *out) {
    int width = fprintf(out, "%s = %s", key, machine_get_named(&timing->machine, key).text);
    if (comment)
        fprintf(out, "%*s # %s", width < 28 ? 28 - width : 0, "", comment);
    putc('\n', out);
}

static void write_level(const struct host_timing *timing, const char *level,
                        const char *const *fields, FILE *out) {
    for (; *fields; fields++) {
        char *key = string_format("%s.%s", level, *fields), *comment = NULL;
        if (key_list_has(&timing->unmeasured, key))
            comment = string_copy("not measured: as the kernel lists it");
        else if (strcmp(key, "l3.size") == 0 && timing->listed_l3)
            comment = string_format("measured: what one core gets of the %s",
                                    number_format_size(timing->listed_l3).text);
        write_key(timing, key, comment, out);
        free(comment);
        free(key);
    }
}

static void write_geometry(const struct host_timing *timing, FILE *out) {
    fputs("\n# Geometry, as the kernel and the CPU describe it.\n", out);
    if (*timing->assumed.text)
        fprintf(out, "# Not readable, and so assumed: %s.\n", timing->assumed.text);
    for (enum cache_level level = 0; level < CACHE_LEVELS; level++)
        write_level(timing, cache_level_names[level],
                    (const char *const[]){"size", "ways", "line", NULL}, out);
    for (enum tlb_level level = 0; level < TLB_LEVELS; level++)
        write_level(timing, tlb_level_names[level], (const char *const[]){"entries", "ways", NULL},
                    out);
    write_key(timing, "memory.huge", "measured: which memory Linux gives 2M pages", out);
    write_key(timing, "memory.split_huge", "measured: whether the TLBs hold those as small ones",
              out);
}

static void write_timing(const struct host_timing *timing, FILE *out) {
    fputs("\n# Timing, as measured. A load pays the latency of every level that it reaches.\n",
          out);
    for (const struct timing_key *key = timing_keys; key->name; key++) {
        if (!machine_needs_timing_key(&timing->machine, key->name))
            continue;
        bool measured = !key_list_has(&timing->unmeasured, key->name);
        char *comment = string_format("%s%s%s", key->unit, *key->unit ? ": " : "", key->meaning);
        write_key(timing, key->name, measured ? comment : "not measured: as on generic", out);
        if (!measured)
            fprintf(out, "unconfirmed = %s\n", key->name);
        free(comment);
    }
}

void host_timing_write(const struct host_timing *timing, FILE *out) {
    fputs("# Written by 'cachecheck calibrate', for the option --machine.\nversion = 1\n", out);
    write_geometry(timing, out);
    write_timing(timing, out);
}
