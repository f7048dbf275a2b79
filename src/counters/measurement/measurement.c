#include "counters/measurement/measurement.h"

#include <math.h>
#include <string.h>

const char *evidence_name(enum evidence evidence) {
    static const char *const names[] = {"pmu", "breakpoint", "software", "timing", "imported"};
    return names[evidence];
}

const char *count_status_name(enum count_status status) {
    static const char *const names[] = {"counted", "scaled", "not-counted", "not-supported"};
    return names[status];
}

struct measured_event *measurement_add(struct measurement *measurement, const char *name,
                                       enum evidence evidence) {
    return vector_push(&measurement->events, (struct measured_event){.name = string_copy(name),
                                                                     .evidence = evidence,
                                                                     .status = STATUS_NOT_COUNTED,
                                                                     .count = {NAN, NAN, NAN}});
}

void measurement_refuse_samples(struct measurement *measurement, const char *event,
                                enum evidence evidence, const char *reason) {
    char *name = string_format("%s samples", event);
    struct measured_event *record = measurement_add(measurement, name, evidence);
    record->status = STATUS_NOT_SUPPORTED;
    record->reason = string_copy(reason);
    free(name);
}

const struct measured_event *measurement_find(const struct measurement *measurement,
                                              const char *name) {
    vector_each (event, &measurement->events)
        if (strcmp(event->name, name) == 0)
            return event;
    return NULL;
}

void sampled_event_free(struct sampled_event *event) {
    free(event->name);
    vector_each (stack, &event->stacks)
        free(stack->frames);
    vector_free(&event->stacks);
    vector_free(&event->accesses);
}

uint32_t measurement_module(struct measurement *measurement, const char *path) {
    uint32_t number = 0;
    while (number < measurement->modules.count &&
           strcmp(measurement->modules.items[number], path) != 0)
        number++;
    if (number == measurement->modules.count)
        vector_push(&measurement->modules, string_copy(path));
    return number;
}

void measurement_free(struct measurement *measurement) {
    timed_loads_free(&measurement->timed);
    vector_each (event, &measurement->events) {
        free(event->name);
        free(event->reason);
        vector_free(&event->readings);
    }
    vector_each (event, &measurement->sampled)
        sampled_event_free(event);
    vector_each (module, &measurement->modules)
        free(*module);
    vector_free(&measurement->events);
    vector_free(&measurement->sampled);
    vector_free(&measurement->modules);
    free(measurement->cpu);
    free(measurement->region);
    free(measurement->page_mismatch);
    *measurement = (struct measurement){0};
}
