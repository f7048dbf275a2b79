#include "sim/why/why.h"

#include "sim/why/object_table.h"
#include "sim/why/spans.h"
#include "sim/why/visit.h"

void why_start(struct sim *sim) {
    unsigned shift = sim->layout.first_shift[SIDE_DATA];
    sim->why = memory_new(1, sizeof *sim->why);
    sim->why->use_shift = shift > 6 ? shift - 6 : 0;
    sim->why->rows = memory_new(1, sizeof *sim->why->rows);
    sim->why->objects = object_table_new(sim->result);
    sim->why->spans = span_log_new();
    for (enum cache_level level = 0; level < CACHE_LEVELS; level++)
        if (machine_has_cache(&sim->machine, level)) {
            sim->why->sets[level] = machine_cache_sets(&sim->machine.caches[level]);
            sim->result->set_misses[level] = memory_new(sim->why->sets[level], sizeof(uint64_t));
        }
}

void why_finish(struct sim *sim) {
    data_rows_finish(sim);
    sharing_rank(sim->result);
    span_log_finish(sim->why->spans, sim->result);
    object_table_delete(sim->why->objects);
    vector_free(&sim->why->last);
    free(sim->why);
}

void why_process_start(struct sim *sim, struct process *process, const struct process *parent) {
    process->why = memory_new(1, sizeof *process->why);
    process->why->l3 = classifier_new(&sim->machine, LEVEL_L3);
    process->why->objects = object_map_new(parent ? parent->why->objects : NULL);
    process->why->sharing = sharing_new();
    if (parent)
        process->why->huge_pages = ranges_copy(&parent->why->huge_pages);
}

void why_process_end(struct sim *sim, struct process *process) {
    sharing_finish(sim, process);
    object_map_delete(process->why->objects);
    classifier_delete(process->why->l3);
    ranges_free(&process->why->huge_pages);
    free(process->why);
}

static struct line_note *l1d_note(const struct core *core, uint32_t slot) {
    return &core->why->notes[core->entrances[SIDE_DATA].cache_sets.base + slot];
}

// The lines stay, and their next access starts a new note.
static void close_notes(struct core *core, bool shared) {
    struct cache *l1d = core->caches[LEVEL_L1D];
    for (uint32_t slot = 0; l1d && slot < l1d->sets * l1d->stride; slot++) {
        close_note(core, l1d_note(core, slot), shared, false);
        drop_hints(core, LEVEL_L1D, l1d->slots.keys[slot]);
    }
}

static void start_counting_words(struct core *core) {
    const struct cache *l1d = core->caches[LEVEL_L1D];
    if (!l1d || core->why->counts)
        return;
    core->why->counts = memory_new((size_t)l1d->sets * l1d->stride, 2 * sizeof *core->why->counts);
    for (uint32_t slot = 0; slot < l1d->sets * l1d->stride; slot++)
        l1d_note(core, slot)->counts = &core->why->counts[2 * (size_t)slot];
}

void why_core_start(struct core *core) {
    core->why = memory_new(1, sizeof *core->why);
    core->why->notes = memory_new(core->sim->layout.first_slots, sizeof *core->why->notes);
    for (enum cache_level level = 0; level < LEVEL_L3; level++)
        core->why->classifiers[level] = classifier_new(&core->sim->machine, level);
    core->why->classifiers[LEVEL_L3] = core->process->why->l3;
    if (core->process->cores.count == 2) {
        close_notes(core->process->cores.items[0], false);
        start_counting_words(core->process->cores.items[0]);
    }
    if (has_company(core))
        start_counting_words(core);
}

void why_core_end(struct core *core) {
    if (core->process->cores.count > 2)
        close_notes(core, true);
    else
        vector_each (each, &core->process->cores)
            close_notes(*each, has_company(core));
    for (enum cache_level level = 0; level < LEVEL_L3; level++)
        classifier_delete(core->why->classifiers[level]);
    sharing_end_thread(core);
    free(core->why->counts);
    free(core->why->notes);
    free(core->why);
}

void why_cross_region(struct core *core) {
    if (has_company(core))
        close_notes(core, true);
}

static void follow_huge_pages(struct ranges *asked, const struct stream_event *event) {
    uint64_t end = range_end(event->start, event->length);
    if (event->kind == STREAM_HUGE_PAGES)
        ranges_set(asked, event->start, end, 1);
    else if (event->kind == STREAM_SMALL_PAGES || event->kind == STREAM_MAP ||
             event->kind == STREAM_UNMAP)
        ranges_set(asked, event->start, end, 0);
    else if (event->kind == STREAM_MOVE)
        ranges_move(asked, event->start, end, event->target);
    else if (event->kind == STREAM_EXEC)
        ranges_set(asked, 0, UINT64_MAX, 0);
}

static void add_object(struct why *why, struct object_map *objects,
                       const struct stream_event *event) {
    struct sim_span span = {event->start, range_end(event->start, event->length),
                            object_table_add(why->objects, event)};
    object_map_set(objects, span.start, span.end, span.object);
    span_log_add(why->spans, span);
}

static void move_object(struct why *why, struct object_map *objects,
                        const struct stream_event *event) {
    object_map_move(objects, event->start, range_end(event->start, event->length), event->target);
    span_log_add(why->spans,
                 (struct sim_span){event->target, range_end(event->target, event->length),
                                   object_map_find(objects, event->target).object});
}

void why_event(struct core *core, const struct stream_event *event) {
    struct object_map *objects = core->process->why->objects;
    uint64_t end = range_end(event->start, event->length);
    follow_huge_pages(&core->process->why->huge_pages, event);
    if (event->kind == STREAM_OBJECT)
        add_object(core->sim->why, objects, event);
    else if (event->kind == STREAM_OBJECT_END)
        object_map_end_block(objects, event->start);
    else if (event->kind == STREAM_MAP || event->kind == STREAM_UNMAP)
        object_map_set(objects, event->start, end, SIM_OBJECT_UNKNOWN);
    else if (event->kind == STREAM_MOVE)
        move_object(core->sim->why, objects, event);
    else if (event->kind == STREAM_EXEC)
        object_map_set(objects, 0, UINT64_MAX, SIM_OBJECT_UNKNOWN);
}

void why_find_object(struct lookup *lookup) {
    find_object(lookup);
}

static void count_miss(struct lookup *lookup, enum cache_level level, uint64_t line,
                       enum miss_class class) {
    struct sim *sim = lookup->core->sim;
    core_charge(lookup->core, lookup->tally, COUNTER_CLASSES + level * MISS_CLASSES + class);
    sim->result->set_misses[level][set_of_line(line, sim->why->sets[level])] += lookup->row != 0;
    if (level == LEVEL_L1D)
        follow_pattern(lookup);
}

// If the real cache missed, the lookup has been charged for that, and so has its object.
void why_demand(struct lookup *lookup, enum cache_level level, uint64_t line, bool missed,
                bool allocates) {
    struct core *core = lookup->core;
    struct classifier *classifier = core->why->classifiers[level];
    struct verdict verdict = {.dropped = NO_LINE};
    if (level < LEVEL_L2)
        verdict = classify_by_slots(classifier, line, allocates, ++core->sim->clock);
    else
        verdict.class = classify_by_tickets(classifier, line, allocates);
    uint32_t slot =
        verdict.dropped == NO_LINE ? NO_SLOT : cache_find(core->caches[level], verdict.dropped);
    if (slot != NO_SLOT) // a hinted hit would renew an age that now belongs to another line
        core->caches[level]->slots.keys[slot] = NO_LINE;
    if (missed)
        count_miss(lookup, level, line, verdict.class);
}

void why_replaced(struct lookup *lookup, uint32_t slot, bool on_demand) {
    if (lookup->needs_object)
        why_find_object(lookup);
    replace_note(lookup, l1d_note(lookup->core, slot), on_demand, has_company(lookup->core));
}

void why_used(struct lookup *lookup, uint32_t slot, uint64_t address, uint32_t size) {
    const struct sim *sim = lookup->core->sim;
    struct line_note *note = l1d_note(lookup->core, slot);
    bool store = lookup->origin == ORIGIN_WRITE;
    unsigned shift = sim->layout.line_shift[LEVEL_L1D];
    note->address = address >> shift << shift;
    note_use(sim, note, address, size, store, lookup->tally);
}

bool why_prepare_hint(struct core *core, enum side side, uint32_t slot) {
    struct classifier *classifier = core->why->classifiers[core->sim->layout.first_level[side]];
    if (classifier->latest_age)
        core->why->notes[core->entrances[side].cache_sets.base + slot].shadow_age =
            classifier->latest_age;
    return classifier->latest_age;
}

void why_visited(struct lookup *lookup, size_t slot, uint64_t address, uint32_t size,
                 struct passed *miss) {
    struct core *core = lookup->core;
    enum side side = side_of(lookup->origin);
    enum cache_level level = core->sim->layout.first_level[side];
    classify_visit(lookup, (struct visited){core->first.tags[slot], core->first.ages[slot], slot,
                                            level, miss, .shared = has_company(core)});
    if (side == SIDE_DATA)
        why_used(lookup, (uint32_t)(slot - core->entrances[side].cache_sets.base), address, size);
}

void why_removing(struct core *core, enum cache_level level, uint64_t line, uint32_t slot,
                  enum removal reason) {
    if (reason == REMOVAL_FLUSH)
        classifier_flush(core->why->classifiers[level], line);
    if (slot == NO_SLOT)
        return;
    if (reason == REMOVAL_COHERENCE)
        classifier_invalidated(core->why->classifiers[level], line);
    if (level == LEVEL_L1D)
        close_note(core, l1d_note(core, slot), has_company(core), reason == REMOVAL_COHERENCE);
}
