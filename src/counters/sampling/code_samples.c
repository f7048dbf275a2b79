#include "counters/sampling/code_samples.h"

#include "base/number.h"
#include "symbols/perf_map.h"

#include <math.h>
#include <string.h>

enum {
    DEEPEST_STACK = 128
};

// A process, as the owner of generated code.
struct generator {
    struct lineage lineage;
    uint32_t module; // plus one; 0 until it has such a sample
};

static uint32_t module_number(struct code_samples *samples, const char *path) {
    if (!map_get(&samples->modules, (uintptr_t)path))
        map_set(&samples->modules, (uintptr_t)path,
                measurement_module(samples->measurement, path) + 1);
    return (uint32_t)map_get(&samples->modules, (uintptr_t)path) - 1;
}

static struct generator *generator_of(struct code_samples *samples, pid_t process) {
    if (!map_get(&samples->generators, (uint64_t)process))
        map_set_pointer(
            &samples->generators, (uint64_t)process,
            memory_copy(&(struct generator){{{process}}, 0}, 1, sizeof(struct generator)));
    return map_get_pointer(&samples->generators, (uint64_t)process);
}

static uint32_t generated_module(struct code_samples *samples, pid_t process) {
    struct generator *generator = generator_of(samples, process);
    if (!generator->module)
        generator->module =
            measurement_module(samples->measurement, lineage_to_path(&generator->lineage).text) + 1;
    return generator->module - 1;
}

// Some compilers map shared memory twice, once to write it and once to run it.
static bool is_generated(const struct sampled_mapping *mapping) {
    return !mapping || sampled_mapping_is_anonymous(mapping) ||
           strncmp(mapping->path, "/memfd:", 7) == 0 || strncmp(mapping->path, "/dev/zero", 9) == 0;
}

static struct sampled_frame locate(struct code_samples *samples, pid_t process,
                                   const struct sampled_mapping *mapping, uint64_t address) {
    if (is_generated(mapping))
        return (struct sampled_frame){generated_module(samples, process), address};
    return (struct sampled_frame){module_number(samples, mapping->path),
                                  address - mapping->start + mapping->offset};
}

static bool same_frames(const struct sampled_stack *stack, const struct sampled_frame *frames,
                        uint32_t depth) {
    bool same = stack->depth == depth;
    for (uint32_t i = 0; same && i < depth; i++)
        same = stack->frames[i].module == frames[i].module &&
               stack->frames[i].offset == frames[i].offset;
    return same;
}

static struct sampled_stack *stack_for(struct code_samples *samples,
                                       const struct sampled_frame *frames, uint32_t depth) {
    uint64_t hash = 0;
    for (uint32_t i = 0; i < depth; i++) {
        hash ^= frames[i].offset ^ (uint64_t)frames[i].module << 48;
        hash = number_random(&hash);
    }
    for (uint64_t known; (known = map_get(&samples->stacks, hash)); hash++)
        if (same_frames(&samples->event.stacks.items[known - 1], frames, depth))
            return &samples->event.stacks.items[known - 1];
    map_set(&samples->stacks, hash, samples->event.stacks.count + 1);
    return vector_push(&samples->event.stacks,
                       (struct sampled_stack){
                           .depth = depth, .frames = memory_copy(frames, depth, sizeof *frames)});
}

// A caller is placed one byte before its return address, which is inside the call.
static uint32_t add_callers(struct code_samples *samples, const struct sample *sample,
                            struct sampled_frame *frames) {
    uint64_t unwound[DEEPEST_STACK];
    const uint64_t *callers = sample->registers ? unwound : sample->callers;
    size_t count = sample->registers ? unwind_sample(&samples->unwinder, &samples->spaces, sample,
                                                     unwound, DEEPEST_STACK)
                                     : sample->caller_count;
    uint32_t added = 0;
    for (; added < count && added < DEEPEST_STACK; added++) {
        uint64_t call = callers[added] - 1;
        const struct sampled_mapping *mapping =
            spaces_find(&samples->spaces, sample->process, call);
        if (!mapping) // code without frame pointers leaves any value in their place
            break;
        frames[added] = locate(samples, sample->process, mapping, call);
    }
    return added;
}

static void on_sample(struct sample_sink *sink, const struct sample *sample) {
    struct code_samples *samples = (struct code_samples *)sink;
    struct sampled_frame frames[1 + DEEPEST_STACK];
    frames[0] = sample->in_kernel
                    ? (struct sampled_frame){module_number(samples, "[kernel]"), 0}
                    : locate(samples, sample->process,
                             spaces_find(&samples->spaces, sample->process, sample->address),
                             sample->address);
    uint32_t depth = 1 + add_callers(samples, sample, frames + 1);
    struct sampled_stack *stack = stack_for(samples, frames, depth);
    stack->samples++;
    stack->events += sample->events;
    samples->event.samples++;
    if (samples->keeps_accesses && !sample->in_kernel && (sample->data_address || sample->source))
        vector_push(&samples->event.accesses,
                    (struct sampled_access){frames[0], sample->address, sample->data_address,
                                            sample->latency, sample->source});
}

static void on_map(struct sample_sink *sink, pid_t process, const struct sampled_mapping *mapping) {
    spaces_map(&((struct code_samples *)sink)->spaces, process, mapping);
}

static void on_start(struct sample_sink *sink, pid_t process, pid_t parent) {
    struct code_samples *samples = (struct code_samples *)sink;
    spaces_start(&samples->spaces, process, parent);
    struct lineage inherited =
        parent ? generator_of(samples, parent)->lineage : (struct lineage){{0}};
    *generator_of(samples, process) = (struct generator){lineage_of_child(&inherited, process), 0};
}

void code_samples_begin(struct code_samples *samples, const struct sampling *sampling,
                        struct measurement *measurement) {
    *samples = (struct code_samples){
        .sink = {on_sample, on_map, on_start},
        .measurement = measurement,
        .keeps_accesses = sampling->keeps_accesses,
        .event = {.name = string_copy(sampling->event.name),
                  .evidence = sampling->event.evidence,
                  .frequency = sampling->frequency,
                  .period = sampling->period},
    };
}

void code_samples_end(struct code_samples *samples, const struct sampler_totals *totals,
                      double user_seconds) {
    struct sampled_event *event = &samples->event;
    if (totals) {
        event->precision = totals->precision;
        event->fixed_addresses = !totals->randomised;
        event->lost = totals->lost;
        event->throttled = totals->throttled;
        event->events = totals->events;
        event->achieved_rate =
            user_seconds > 0 ? (double)(event->samples + totals->filtered_out) / user_seconds : NAN;
        vector_push(&samples->measurement->sampled, *event);
    } else {
        sampled_event_free(event);
    }
    unwinder_delete(samples->unwinder);
    spaces_free(&samples->spaces);
    map_free(&samples->modules);
    map_each (entry, &samples->generators)
        free((void *)(uintptr_t)entry->value);
    map_free(&samples->generators);
    map_free(&samples->stacks);
}
