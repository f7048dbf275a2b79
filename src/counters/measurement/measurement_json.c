#include "counters/measurement/measurement_json.h"

#include "counters/measurement/json_fields.h"
#include "counters/measurement/timed_json.h"

#include <string.h>

static const char *evidence_word(unsigned value) {
    return evidence_name(value);
}

static const char *status_word(unsigned value) {
    return count_status_name(value);
}

bool evidence_from_json(const json_t *object, enum evidence *evidence, struct error *error) {
    unsigned value;
    if (!field_choice(object, "evidence", evidence_word, EVIDENCE_COUNT, &value, error))
        return false;
    *evidence = value;
    return true;
}

static json_t *event_to_json(const struct measured_event *event) {
    json_t *json = json_object(), *readings = json_array();
    field_set_text(json, "name", event->name);
    field_set_text(json, "evidence", evidence_name(event->evidence));
    field_set_text(json, "status", count_status_name(event->status));
    field_set_estimate(json, "value", event->count, true);
    field_set_real(json, "running_share", event->running_share);
    field_set_count(json, "repeats", event->runs);
    field_set_text(json, "reason", event->reason);
    vector_each (reading, &event->readings)
        json_array_append_new(readings, json_pack("{sIsIsI}", "raw", (json_int_t)reading->raw,
                                                  "enabled", (json_int_t)reading->enabled,
                                                  "running", (json_int_t)reading->running));
    json_object_set_new(json, "runs", readings);
    return json;
}

// Frames are a flat list of module and offset, module and offset.
static json_t *stack_to_json(const struct sampled_stack *stack) {
    json_t *frames = json_array();
    for (uint32_t i = 0; i < stack->depth; i++) {
        json_array_append_new(frames, json_integer(stack->frames[i].module));
        json_array_append_new(frames, address_to_json(stack->frames[i].offset));
    }
    return json_pack("{sIsIso}", "samples", (json_int_t)stack->samples, "events",
                     (json_int_t)stack->events, "frames", frames);
}

static json_t *access_to_json(const struct sampled_access *access) {
    return json_pack("[IoooIi]", (json_int_t)access->place.module,
                     address_to_json(access->place.offset), address_to_json(access->instruction),
                     address_to_json(access->address), (json_int_t)access->latency,
                     (int)access->source);
}

static json_t *sampled_to_json(const struct sampled_event *event) {
    json_t *json = json_object(), *stacks = json_array();
    field_set_text(json, "name", event->name);
    field_set_text(json, "evidence", evidence_name(event->evidence));
    field_set_count(json, "frequency", (double)event->frequency);
    field_set_count(json, "period", (double)event->period);
    field_set_count(json, "precision", event->precision);
    field_set_count(json, "samples", (double)event->samples);
    field_set_count(json, "lost", (double)event->lost);
    field_set_count(json, "throttled", (double)event->throttled);
    field_set_count(json, "events", (double)event->events);
    field_set_real(json, "achieved_rate", event->achieved_rate);
    vector_each (stack, &event->stacks)
        json_array_append_new(stacks, stack_to_json(stack));
    json_object_set_new(json, "stacks", stacks);
    if (!event->accesses.count)
        return json;
    json_t *accesses = json_array();
    vector_each (access, &event->accesses)
        json_array_append_new(accesses, access_to_json(access));
    json_object_set_new(json, "fixed_addresses", json_boolean(event->fixed_addresses));
    json_object_set_new(json, "accesses", accesses);
    return json;
}

json_t *measurement_to_json(const struct measurement *measurement) {
    json_t *json = json_object(), *seconds = json_object();
    json_t *events = json_array(), *sampled = json_array(), *modules = json_array();
    field_set_text(json, "cpu", measurement->cpu);
    field_set_text(json, "region", measurement->region);
    field_set_count(json, "region_entries", (double)measurement->region_entries);
    field_set_real(json, "region_seconds", measurement->region_seconds);
    field_set_count(json, "executions", measurement->runs);
    field_set_count(json, "exit", measurement->ending.status);
    json_object_set_new(json, "region_left_unseen", json_boolean(measurement->region_left_unseen));
    field_set_text(json, "page_mismatch", measurement->page_mismatch);
    json_object_set_new(json, "guest_huge_pages", json_boolean(measurement->guest_huge_pages));
    json_object_set_new(json, "attached", json_boolean(measurement->attached));
    json_object_set_new(json, "endings_differ", json_boolean(measurement->endings_differ));
    json_object_set_new(json, "interrupted", json_boolean(measurement->interrupted));
    field_set_estimate(seconds, "value", measurement->seconds, false);
    json_object_set_new(json, "seconds", seconds);
    vector_each (event, &measurement->events)
        json_array_append_new(events, event_to_json(event));
    vector_each (event, &measurement->sampled)
        json_array_append_new(sampled, sampled_to_json(event));
    vector_each (path, &measurement->modules)
        json_array_append_new(modules, text_to_json(*path));
    json_object_set_new(json, "events", events);
    json_object_set_new(json, "sampled", sampled);
    json_object_set_new(json, "modules", modules);
    if (measurement->timed.runs)
        json_object_set_new(json, "timed_loads", timed_loads_to_json(&measurement->timed));
    return json;
}

static bool event_from_json(const json_t *json, struct measurement *measurement,
                            struct error *error) {
    const char *name = json_string_value(json_object_get(json, "name"));
    if (!name)
        return error_set(error, "an event has no name");
    struct measured_event *event = measurement_add(measurement, name, EVIDENCE_PMU);
    unsigned status;
    if (!evidence_from_json(json, &event->evidence, error) ||
        !field_choice(json, "status", status_word, STATUS_COUNT, &status, error))
        return error_prefix(error, "event '%s'", name);
    event->status = status;
    if (measured_event_has_value(event))
        event->count = field_estimate(json, "value");
    if (measured_event_has_value(event) && !(event->count.value >= 0))
        return error_set(error, "event '%s' is %s but has no value", name, status_word(status));
    event->running_share = field_real(json, "running_share");
    event->runs = (unsigned)field_count(json, "repeats");
    event->reason = field_text(json, "reason");
    const json_t *runs = json_object_get(json, "runs"), *run;
    for (size_t i = 0; (run = json_array_get(runs, i)); i++)
        vector_push(&event->readings,
                    (struct reading){field_count(run, "raw"), field_count(run, "enabled"),
                                     field_count(run, "running")});
    return true;
}

static bool stack_from_json(const json_t *json, size_t module_count, struct sampled_stack *stack,
                            struct error *error) {
    const json_t *frames = json_object_get(json, "frames");
    stack->samples = field_count(json, "samples");
    stack->events = field_count(json, "events");
    stack->depth = (uint32_t)(json_array_size(frames) / 2);
    if (!stack->depth)
        return error_set(error, "a sample has no place");
    stack->frames = memory_new(stack->depth, sizeof *stack->frames);
    for (size_t i = 0; i < stack->depth; i++) {
        uint64_t module = (uint64_t)json_integer_value(json_array_get(frames, 2 * i));
        if (module >= module_count)
            return error_set(error, "a sample is in a module that is not listed");
        stack->frames[i] = (struct sampled_frame){
            (uint32_t)module, address_from_json(json_array_get(frames, 2 * i + 1))};
    }
    return true;
}

static bool access_from_json(const json_t *json, size_t module_count, struct sampled_event *event,
                             struct error *error) {
    json_t *offset, *instruction, *address;
    json_int_t module, latency, source;
    if (json_unpack((json_t *)json, "[IoooII]", &module, &offset, &instruction, &address, &latency,
                    &source) != 0 ||
        (uint64_t)module >= module_count || event->accesses.count == event->samples)
        return error_set(error, "access %zu of '%s' is malformed", event->accesses.count + 1,
                         event->name);
    vector_push(&event->accesses,
                (struct sampled_access){{(uint32_t)module, address_from_json(offset)},
                                        address_from_json(instruction),
                                        address_from_json(address),
                                        (uint32_t)latency,
                                        (uint64_t)source < SOURCE_COUNT ? (enum data_source)source
                                                                        : SOURCE_UNKNOWN});
    return true;
}

static bool sampled_from_json(const json_t *json, struct measurement *measurement,
                              struct error *error) {
    struct sampled_event *event =
        vector_push(&measurement->sampled,
                    (struct sampled_event){.name = field_text(json, "name"),
                                           .frequency = field_count(json, "frequency"),
                                           .period = field_count(json, "period"),
                                           .precision = (unsigned)field_count(json, "precision"),
                                           .samples = field_count(json, "samples"),
                                           .lost = field_count(json, "lost"),
                                           .throttled = field_count(json, "throttled"),
                                           .events = field_count(json, "events"),
                                           .achieved_rate = field_real(json, "achieved_rate")});
    if (!event->name)
        return error_set(error, "a sampled event has no name");
    const json_t *stacks = json_object_get(json, "stacks"), *stack;
    for (size_t i = 0; (stack = json_array_get(stacks, i)); i++)
        if (!stack_from_json(stack, measurement->modules.count,
                             vector_push(&event->stacks, (struct sampled_stack){0}), error))
            return false;
    event->fixed_addresses = json_is_true(json_object_get(json, "fixed_addresses"));
    const json_t *accesses = json_object_get(json, "accesses"), *access;
    for (size_t i = 0; (access = json_array_get(accesses, i)); i++)
        if (!access_from_json(access, measurement->modules.count, event, error))
            return false;
    return evidence_from_json(json, &event->evidence, error);
}

bool measurement_from_json(const json_t *json, struct measurement *measurement,
                           struct error *error) {
    *measurement = (struct measurement){
        .cpu = field_text(json, "cpu"),
        .region = field_text(json, "region"),
        .region_entries = field_count(json, "region_entries"),
        .region_seconds = field_real(json, "region_seconds"),
        .runs = (unsigned)field_count(json, "executions"),
        .ending = {.status = (int)(field_count(json, "exit") & 0xff)},
        .region_left_unseen = json_is_true(json_object_get(json, "region_left_unseen")),
        .page_mismatch = field_text(json, "page_mismatch"),
        .guest_huge_pages = json_is_true(json_object_get(json, "guest_huge_pages")),
        .attached = json_is_true(json_object_get(json, "attached")),
        .endings_differ = json_is_true(json_object_get(json, "endings_differ")),
        .interrupted = json_is_true(json_object_get(json, "interrupted")),
        .seconds = field_estimate(json_object_get(json, "seconds"), "value"),
    };
    if (!json_is_array(json_object_get(json, "events")))
        return error_set(error, "\"measured\" has no list of events");
    const json_t *item;
    for (size_t i = 0; (item = json_array_get(json_object_get(json, "modules"), i)); i++)
        vector_push(&measurement->modules,
                    json_is_string(item) ? text_from_json(item) : string_copy(""));
    for (size_t i = 0; (item = json_array_get(json_object_get(json, "events"), i)); i++)
        if (!event_from_json(item, measurement, error))
            return false;
    for (size_t i = 0; (item = json_array_get(json_object_get(json, "sampled"), i)); i++)
        if (!sampled_from_json(item, measurement, error))
            return false;
    const json_t *timed = json_object_get(json, "timed_loads");
    return !timed ||
           timed_loads_from_json(timed, measurement->modules.count, &measurement->timed, error);
}
