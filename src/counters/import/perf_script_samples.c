#include "counters/import/perf_script_samples.h"

#include "base/hash.h"
#include "base/number.h"
#include "counters/measurement/event_name.h"

// So that no sum of periods overflows a result's signed integers.
static const uint64_t most_events = UINT64_MAX >> 2;

static const uint64_t ambiguous = UINT64_MAX;

uint32_t script_samples_name(struct script_samples *samples, struct field text) {
    struct perf_script *script = samples->script;
    if (!text.length)
        return 0;
    uint64_t key = hash_bytes(text.start, text.length);
    for (uint64_t known; (known = map_get(&samples->names, key)); key++)
        if (field_is(text, script->names.items[known - 1]))
            return (uint32_t)known - 1;
    vector_push(&script->names, string_format("%.*s", (int)text.length, text.start));
    map_set(&samples->names, key, script->names.count);
    return (uint32_t)script->names.count - 1;
}

struct script_place script_samples_place(struct script_samples *samples,
                                         const struct script_location *location) {
    return (struct script_place){.address = location->address,
                                 .offset =
                                     location->has_offset ? location->offset : SCRIPT_NO_OFFSET,
                                 .module = script_samples_name(samples, location->module),
                                 .symbol = script_samples_name(samples, location->symbol)};
}

_Static_assert(sizeof(struct script_place) == 40, "places are compared as bytes: no padding");

static uint64_t place_index(struct script_samples *samples, const struct script_place *place) {
    struct perf_script *script = samples->script;
    uint64_t key = (uint64_t)place->symbol << 32 | place->module;
    key = number_random(&key) ^ place->address;
    for (uint64_t known; (known = map_get(&samples->places, key)); key++)
        if (memcmp(&script->places.items[known - 1], place, sizeof *place) == 0)
            return known - 1;
    vector_push(&script->places, *place);
    map_set(&samples->places, key, script->places.count);
    return script->places.count - 1;
}

// Inlined functions are listed as frames, at the address of the function that holds them. Where
// its name differs between DWARF and the symbol table, perf calls even that one inlined.
static size_t merge_inlined(const struct script_frame *frames, size_t count,
                            struct script_place *place) {
    size_t length = 1, real = 0;
    for (; length < count && frames[length].place.address == frames[0].place.address &&
           (frames[length].is_inlined || frames[real].is_inlined);
         length++)
        real = frames[real].is_inlined ? length : real;
    *place = frames[real].place;
    if (real) {
        place->inlined = frames[0].place.symbol;
        place->file = frames[0].place.file;
        place->line = frames[0].place.line;
    }
    return length;
}

static void build_stack(struct script_samples *samples, const struct script_sample *sample) {
    samples->stack.count = 0;
    size_t at = 0, count = sample->frames.count;
    do {
        struct script_place place = {.offset = SCRIPT_NO_OFFSET};
        if (count)
            at += merge_inlined(sample->frames.items + at, count - at, &place);
        place.is_caller = samples->stack.count > 0;
        vector_push(&samples->stack, (struct sampled_frame){0, place_index(samples, &place)});
    } while (at < count);
}

static bool has_frames(const struct sampled_stack *stack, const struct sampled_frame *frames) {
    uint32_t same = 0;
    while (same < stack->depth && stack->frames[same].offset == frames[same].offset)
        same++;
    return same == stack->depth;
}

static struct sampled_stack *stack_in(struct script_samples *samples, size_t index) {
    struct sampled_event *event = &samples->script->measurement.sampled.items[index];
    const struct sampled_frame *frames = samples->stack.items;
    uint32_t depth = (uint32_t)samples->stack.count;
    uint64_t key = index;
    for (uint32_t i = 0; i < depth; i++)
        key = number_random(&key) ^ frames[i].offset;
    key = number_random(&key);
    for (uint64_t known; (known = map_get(&samples->stacks, key)); key++) {
        struct sampled_stack *stack =
            known >> 32 == index ? &event->stacks.items[(uint32_t)known - 1] : NULL;
        if (stack && stack->depth == depth && has_frames(stack, frames))
            return stack;
    }
    map_set(&samples->stacks, key, index << 32 | (event->stacks.count + 1));
    return vector_push(&event->stacks,
                       (struct sampled_stack){
                           .depth = depth, .frames = memory_copy(frames, depth, sizeof *frames)});
}

static void add_event(struct script_samples *samples, const struct script_sample *sample) {
    struct measurement *measurement = &samples->script->measurement;
    const char *name = sample->event ? script_name(samples->script, sample->event) : "unknown";
    vector_push(&measurement->sampled,
                (struct sampled_event){.name = string_copy(name),
                                       .evidence = EVIDENCE_IMPORTED,
                                       .period = sample->period,
                                       .precision = event_name_split(name).precision});
    map_set(&samples->events, sample->event, measurement->sampled.count);
}

static void count_for_thread(struct script_samples *samples, const struct script_sample *sample,
                             size_t event) {
    struct perf_script *script = samples->script;
    uint64_t key = (uint64_t)!sample->thread << 32 | (sample->thread ?: sample->command);
    if (!map_get(&samples->threads, key)) {
        vector_push(&script->threads,
                    (struct script_thread){.process = sample->process, .id = sample->thread});
        map_set(&samples->threads, key, script->threads.count);
    }
    struct script_thread *thread = &script->threads.items[map_get(&samples->threads, key) - 1];
    thread->command = sample->command;
    ++*vector_reach(&thread->samples, event);
}

void script_samples_map(struct script_samples *samples, uint32_t process, struct field path,
                        struct script_mapping mapping) {
    uint64_t module = script_samples_name(samples, path);
    vector_push(&samples->mappings, mapping);
    map_set(&samples->mapping_index, module << 32 | process, samples->mappings.count);
    // A thread's line may lack its process, which is clear if only one has the file.
    map_set(&samples->mapping_index, module << 32,
            map_get(&samples->mapping_index, module << 32) ? ambiguous : samples->mappings.count);
}

// In a stack, a small address is an offset in the file, or one that needs no relocation.
static uint64_t address_at_run_time(const struct script_samples *samples,
                                    const struct script_sample *sample,
                                    const struct script_place *place) {
    if (!sample->has_stack || place->address > UINT32_MAX)
        return place->address;
    uint64_t key = (uint64_t)place->module << 32;
    uint64_t known = map_get(&samples->mapping_index, key | sample->process)
                         ?: map_get(&samples->mapping_index, key);
    if (!known || known == ambiguous)
        return 0;
    const struct script_mapping *mapping = &samples->mappings.items[known - 1];
    uint64_t distance = place->address - mapping->offset;
    return distance < mapping->length ? mapping->start + distance : 0;
}

static void add_access(struct script_samples *samples, const struct script_sample *sample,
                       size_t index) {
    struct perf_script *script = samples->script;
    struct sampled_access *access =
        vector_push(&script->measurement.sampled.items[index].accesses, sample->access);
    access->place = samples->stack.items[0];
    access->instruction =
        address_at_run_time(samples, sample, &script->places.items[access->place.offset]);
    vector_push(&script->periods.items[index].of_accesses, sample->period);
}

bool script_samples_add(struct script_samples *samples, const struct script_sample *sample,
                        struct error *error) {
    struct measurement *measurement = &samples->script->measurement;
    if (!map_get(&samples->events, sample->event)) {
        if (measurement->sampled.count == PERF_SCRIPT_MOST_EVENTS)
            return error_set(error, "there are more than %d events", PERF_SCRIPT_MOST_EVENTS);
        add_event(samples, sample);
    }
    size_t index = map_get(&samples->events, sample->event) - 1;
    struct sampled_event *event = &measurement->sampled.items[index];
    if (sample->period > most_events - event->events)
        return error_set(error, "this sample's period is too large to be a count");
    build_stack(samples, sample);
    struct sampled_stack *stack = stack_in(samples, index);
    stack->samples++;
    stack->events += sample->period;
    event->samples++;
    event->events += sample->period;
    event->period = event->period == sample->period ? event->period : 0;
    *vector_reach(&samples->lacks_periods, index) |= !sample->period;
    vector_reach(&samples->script->periods, index)->squares +=
        (double)sample->period * (double)sample->period;
    count_for_thread(samples, sample, index);
    if (sample->has_access)
        add_access(samples, sample, index);
    return true;
}

// With -F +addr, an event that has no addresses prints zeroes.
static void drop_empty_accesses(struct sampled_event *event) {
    vector_each (access, &event->accesses)
        if (access->address || access->source != SOURCE_UNKNOWN)
            return;
    vector_free(&event->accesses);
}

void script_samples_end(struct script_samples *samples) {
    for (size_t i = 0; i < samples->lacks_periods.count; i++) {
        struct sampled_event *event = &samples->script->measurement.sampled.items[i];
        event->events = samples->lacks_periods.items[i] ? 0 : event->events;
        drop_empty_accesses(event);
    }
    map_free(&samples->mapping_index);
    vector_free(&samples->mappings);
    map_free(&samples->names);
    map_free(&samples->places);
    map_free(&samples->stacks);
    map_free(&samples->events);
    map_free(&samples->threads);
    vector_free(&samples->stack);
    vector_free(&samples->lacks_periods);
}
