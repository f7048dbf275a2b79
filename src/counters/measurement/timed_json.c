// There are some 100,000 samples, so their numbers stand in strings.
#include "counters/measurement/timed_json.h"

#include "counters/measurement/json_fields.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    MOST_CALIBRATIONS = 4,
    MOST_KNOWN = 1 << 16, // loads of one level in one of them
};

static const char *const level_keys[HIERARCHIES][MOST_LEVELS] = {{NULL, "l2", "l3", "memory"},
                                                                 {NULL, "stlb", "walk"}};

struct text {
    FILE *out;
    char *bytes;
    size_t size;
};

static FILE *text_open(struct text *text) {
    if (!(text->out = open_memstream(&text->bytes, &text->size)))
        memory_exhausted();
    return text->out;
}

// Without the separator that ends it.
static json_t *text_close(struct text *text) {
    if (fclose(text->out) != 0)
        memory_exhausted();
    json_t *json = json_stringn(text->bytes, text->size - (text->size > 0));
    free(text->bytes);
    return json;
}

static int by_bytes(const void *a, const void *b) {
    return memcmp(a, b, sizeof(struct delay));
}

// Each different delay, and how often it was seen.
static json_t *delays_to_json(const delay_list *list) {
    struct delay *delays = memory_copy(list->items, list->count, sizeof *delays);
    qsort(delays, list->count, sizeof *delays, by_bytes);
    struct text text;
    FILE *out = text_open(&text);
    for (size_t first = 0, end = 0; first < list->count; first = end) {
        while (end < list->count && by_bytes(&delays[first], &delays[end]) == 0)
            end++;
        fprintf(out, "%d %d %d %zu;", delays[first].first, delays[first].noise, delays[first].hit,
                end - first);
    }
    free(delays);
    return text_close(&text);
}

static json_t *calibration_to_json(const struct calibration *calibration) {
    json_t *json = json_object();
    field_set_real(json, "ticks_per_ns", calibration->ticks_per_ns);
    field_set_count(json, "step", calibration->step);
    for (enum hierarchy hierarchy = 0; hierarchy < HIERARCHIES; hierarchy++)
        for (unsigned level = 1; level < hierarchy_levels(hierarchy); level++) {
            json_object_set_new(json, level_keys[hierarchy][level],
                                delays_to_json(&calibration->known[hierarchy][level]));
        }
    return json;
}

static json_t *sites_to_json(const struct timed_loads *timed) {
    struct text text;
    FILE *out = text_open(&text);
    vector_each (site, &timed->sites)
        fprintf(out, "%u 0x%" PRIx64 " %d;", site->module, site->offset, site->untimed);
    return text_close(&text);
}

static json_t *samples_to_json(const struct timed_loads *timed) {
    struct text text;
    FILE *out = text_open(&text);
    vector_each (sample, &timed->samples) {
        const struct delay *delays = sample->delays;
        fprintf(out, "%u 0x%" PRIx64 " %d %d %d %d %d %d %d;", sample->site, sample->address,
                sample->after_pause | sample->in_burst << 1, delays[0].first, delays[0].noise,
                delays[0].hit, delays[1].first, delays[1].noise, delays[1].hit);
    }
    return text_close(&text);
}

json_t *timed_loads_to_json(const struct timed_loads *timed) {
    json_t *json = json_object(), *calibrations = json_array();
    field_set_count(json, "runs", timed->runs);
    field_set_count(json, "discarded_runs", timed->discarded_runs);
    field_set_real(json, "seconds", timed->seconds);
    field_set_count(json, "period", (double)timed->period);
    json_object_set_new(json, "fixed_addresses", json_boolean(timed->fixed_addresses));
    if (timed->usable_l3)
        field_set_count(json, "usable_l3", (double)timed->usable_l3);
    vector_each (calibration, &timed->calibrations)
        json_array_append_new(calibrations, calibration_to_json(calibration));
    json_object_set_new(json, "calibrations", calibrations);
    json_object_set_new(json, "sites", sites_to_json(timed));
    json_object_set_new(json, "samples", samples_to_json(timed));
    return json;
}

struct rows {
    const char *next;
    bool damaged;
};

static struct rows rows_of(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return (struct rows){text ? text : "", !text};
}

// False at the end, or at damage. Numbers past `count` are from a later release.
static bool next_row(struct rows *rows, uint64_t *numbers, size_t count) {
    if (!*rows->next || rows->damaged)
        return false;
    for (size_t i = 0; i < count; i++) {
        char *end;
        numbers[i] = strtoull(rows->next, &end, 0);
        rows->damaged |= end == rows->next;
        rows->next = end;
    }
    while (*rows->next && *rows->next++ != ';') {
    }
    return !rows->damaged;
}

static struct delay delay_from(const uint64_t *numbers) {
    return (struct delay){(int16_t)numbers[0], (int16_t)numbers[1], (int16_t)numbers[2]};
}

static bool calibration_from_json(const json_t *json, struct calibration *calibration) {
    calibration->ticks_per_ns = field_real(json, "ticks_per_ns");
    calibration->step = (uint16_t)field_count(json, "step");
    bool damaged = false;
    for (enum hierarchy hierarchy = 0; hierarchy < HIERARCHIES; hierarchy++)
        for (unsigned level = 1; level < hierarchy_levels(hierarchy); level++) {
            struct rows rows = rows_of(json, level_keys[hierarchy][level]);
            delay_list *known = &calibration->known[hierarchy][level];
            for (uint64_t row[4]; next_row(&rows, row, COUNT_OF(row));) {
                rows.damaged = row[3] > MOST_KNOWN - known->count;
                for (uint64_t i = 0; !rows.damaged && i < row[3]; i++)
                    vector_push(known, delay_from(row));
            }
            damaged |= rows.damaged;
        }
    return !damaged;
}

bool timed_loads_from_json(const json_t *json, size_t module_count, struct timed_loads *timed,
                           struct error *error) {
    *timed = (struct timed_loads){.runs = (unsigned)field_count(json, "runs"),
                                  .discarded_runs = (unsigned)field_count(json, "discarded_runs"),
                                  .seconds = field_real(json, "seconds"),
                                  .period = field_count(json, "period"),
                                  .fixed_addresses =
                                      json_is_true(json_object_get(json, "fixed_addresses")),
                                  .usable_l3 = field_count(json, "usable_l3")};
    const json_t *item;
    for (size_t i = 0; (item = json_array_get(json_object_get(json, "calibrations"), i)); i++)
        if (i == MOST_CALIBRATIONS ||
            !calibration_from_json(item,
                                   vector_push(&timed->calibrations, (struct calibration){0})))
            return error_set(error, "calibration %zu of the timed loads cannot be read", i + 1);
    struct rows sites = rows_of(json, "sites"), samples = rows_of(json, "samples");
    for (uint64_t row[3]; next_row(&sites, row, COUNT_OF(row));) {
        sites.damaged = row[0] >= module_count;
        vector_push(&timed->sites, (struct timed_site){(uint32_t)row[0], row[1], row[2] != 0});
    }
    for (uint64_t row[9]; next_row(&samples, row, COUNT_OF(row));) {
        samples.damaged = row[0] >= timed->sites.count;
        vector_push(&timed->samples,
                    (struct load_sample){row[1],
                                         (uint32_t)row[0],
                                         row[2] & 1,
                                         row[2] & 2,
                                         {delay_from(row + 3), delay_from(row + 6)}});
    }
    return !(sites.damaged || samples.damaged) ||
           error_set(error, "the %s of the timed loads cannot be read",
                     sites.damaged ? "sites" : "samples");
}
