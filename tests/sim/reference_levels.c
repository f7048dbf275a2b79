// How the reference model's caches work together.
#include "sim/reference.h"

#include "support/test.h"

enum request {
    FILL,
    STORE,
    PREFETCH
};

static bool serve(struct reference *ref, enum cache_level level, uint64_t address, uint32_t size,
                  enum request request);
static bool ask_below(struct reference *ref, enum cache_level from, uint64_t address, uint32_t size,
                      enum request request);

static struct ref_way *held(struct ref_level *level, uint64_t line) {
    return ref_cache_find(&level->cache, line) ?: ref_cache_find(&level->victims, line);
}

struct ref_level *ref_level_of(struct reference *ref, struct ref_thread *thread,
                               enum cache_level level) {
    return level == LEVEL_L3 ? &ref->processes[thread->process].l3 : &thread->levels[level];
}

static struct ref_level *own(struct reference *ref, enum cache_level level) {
    return ref_level_of(ref, ref->thread, level);
}

static bool is(struct reference *ref, enum cache_level level, enum inclusion inclusion) {
    return (level == LEVEL_L2 || level == LEVEL_L3) && machine_has_cache(&ref->machine, level) &&
           ref->machine.caches[level].inclusion == inclusion;
}

static bool is_sibling(const struct reference *ref, const struct ref_thread *thread) {
    return thread->alive && thread->process == ref->thread->process;
}

// Looks for copies above a level, and may remove them. Returns 0 for none, 1, or 2 if one is dirty.
static int copies_above(struct reference *ref, enum cache_level level, uint64_t line, bool remove) {
    int found = 0;
    for (struct ref_thread *thread = ref->threads; thread < ref->threads + REF_THREADS; thread++) {
        if (level == LEVEL_L3 ? !is_sibling(ref, thread) : thread != ref->thread)
            continue;
        for (enum cache_level above = 0; above < level; above++) {
            struct ref_way *way = ref_cache_find(&thread->levels[above].cache, line);
            if (way && found < 2)
                found = 1 + way->dirty;
            if (way && remove)
                way->valid = false;
        }
    }
    return found;
}

static void deliver_write_back(struct reference *ref, enum cache_level from, uint64_t address,
                               uint32_t size) {
    enum cache_level level = machine_level_below(&ref->machine, from);
    if (level == CACHE_LEVELS) {
        ref_count(ref, METRIC_MEMORY_WRITES);
        return;
    }
    const struct machine_cache *rules = &ref->machine.caches[level];
    uint32_t piece = size < rules->line ? size : rules->line;
    for (uint32_t done = 0; done < size; done += piece) {
        struct ref_way *way = held(own(ref, level), (address + done) / rules->line);
        if (way && !rules->write_through)
            way->dirty = true;
        else
            deliver_write_back(ref, level, address + done, piece);
    }
}

static void write_back(struct reference *ref, enum cache_level level, uint64_t line) {
    uint32_t size = ref->machine.caches[level].line;
    ref_count(ref, METRIC_CACHE(level, CACHE_WRITEBACKS));
    if (ref->machine.write_backs == WRITE_BACKS_QUIET) {
        deliver_write_back(ref, level, line * size, size);
        return;
    }
    enum cache_metric kind = ref->miss_kind;
    bool was_writing_back = ref->writing_back;
    ref->miss_kind = CACHE_WRITE_MISSES;
    ref->writing_back = true;
    ask_below(ref, level, line * size, size, STORE);
    ref->miss_kind = kind;
    ref->writing_back = was_writing_back;
}

static struct ref_way *install(struct reference *ref, enum cache_level level, uint64_t line,
                               bool dirty) {
    enum cache_level below = machine_level_below(&ref->machine, level);
    struct ref_way victim, *way = ref_cache_fill(&own(ref, level)->cache, line, &victim);
    if (victim.valid) {
        ref_count(ref, METRIC_CACHE(level, CACHE_EVICTIONS));
        if (is(ref, level, INCLUSION_INCLUSIVE) && copies_above(ref, level, victim.line, true) == 2)
            victim.dirty = true;
        if (is(ref, below, INCLUSION_EXCLUSIVE) && !copies_above(ref, below, victim.line, false))
            install(ref, below, victim.line, false);
        if (ref->machine.caches[level].victims) {
            bool was_dirty = victim.dirty;
            ref_cache_fill(&own(ref, level)->victims, victim.line, &victim)->dirty = was_dirty;
        }
        if (victim.valid && victim.dirty)
            write_back(ref, level, victim.line);
    }
    if (dirty && (level == LEVEL_L1I || ref->machine.caches[level].write_through))
        write_back(ref, level, line);
    else
        way->dirty = dirty;
    return way;
}

static bool ask_below(struct reference *ref, enum cache_level from, uint64_t address, uint32_t size,
                      enum request request) {
    enum cache_level level = machine_level_below(&ref->machine, from);
    bool dirty = false;
    if (level == CACHE_LEVELS)
        ref_count(ref, request == STORE ? METRIC_MEMORY_WRITES : METRIC_MEMORY_READS);
    while (level < CACHE_LEVELS && size) {
        uint32_t line = ref->machine.caches[level].line, room = line - address % line;
        uint32_t piece = size < room ? size : room;
        dirty |= serve(ref, level, address, piece, request);
        address += piece;
        size -= piece;
    }
    return dirty;
}

static struct ref_way *bring(struct reference *ref, enum cache_level level, uint64_t line,
                             enum request request) {
    uint32_t size = ref->machine.caches[level].line;
    if (ref->machine.write_backs != WRITE_BACKS_BEFORE)
        return install(ref, level, line, ask_below(ref, level, line * size, size, request));
    struct ref_way *way = install(ref, level, line, false);
    ask_below(ref, level, line * size, size, request);
    return way;
}

static void count_demand(struct reference *ref, enum cache_level level, uint64_t line, bool hit,
                         bool allocates) {
    struct ref_level *state = own(ref, level);
    struct ref_way victim, *in_shadow = ref_cache_find(&state->shadow, line);
    ref_count(ref, METRIC_CACHE(level, CACHE_ACCESSES));
    if (ref->miss_kind != CACHE_FETCH_MISSES)
        ref_count(ref, METRIC_CACHE(level, ref->miss_kind == CACHE_READ_MISSES ? CACHE_READS
                                                                               : CACHE_WRITES));
    if (!hit) {
        ref_count(ref, METRIC_CACHE(level, CACHE_MISSES));
        ref_count(ref, METRIC_CACHE(level, ref->miss_kind));
        ref_count(ref, METRIC_CACHE(level, !map_get(&state->demanded, line)     ? CACHE_COLD
                                           : map_get(&state->invalidated, line) ? CACHE_COHERENCE
                                           : in_shadow                          ? CACHE_CONFLICT
                                                                                : CACHE_CAPACITY));
    }
    map_set(&state->demanded, line, 1);
    map_set(&state->invalidated, line, 0);
    if (in_shadow)
        ref_cache_hit(&state->shadow, in_shadow);
    else if (allocates)
        ref_cache_fill(&state->shadow, line, &victim);
}

// Returns whether an exclusive level gave up a dirty line.
static bool serve(struct reference *ref, enum cache_level level, uint64_t address, uint32_t size,
                  enum request request) {
    const struct machine_cache *rules = &ref->machine.caches[level];
    uint64_t line = address / rules->line;
    struct ref_way *way = ref_cache_find(&own(ref, level)->cache, line);
    if (request != PREFETCH) {
        count_demand(ref, level, line, way, request != STORE || rules->allocate);
        if (!ref->writing_back && (!way || way->prefetched))
            vector_push(&own(ref, level)->alerts, line);
        if (!ref->writing_back && way)
            way->prefetched = false;
    }
    bool exclusive = is(ref, level, INCLUSION_EXCLUSIVE);
    if (exclusive && request != STORE) {
        if (!way)
            return ask_below(ref, level, address, size, request);
        way->valid = false;
        return way->dirty;
    }
    struct ref_way *evicted = ref_cache_find(&own(ref, level)->victims, line);
    if (way) {
        ref_cache_hit(&own(ref, level)->cache, way);
    } else if (evicted) {
        evicted->valid = false;
        way = install(ref, level, line, evicted->dirty);
        ref_count(ref,
                  METRIC_CACHE(level, request == PREFETCH ? CACHE_PREFETCHES : CACHE_VICTIM_HITS));
    } else if (request != STORE || (rules->allocate && !exclusive)) {
        way = bring(ref, level, line, request == PREFETCH ? PREFETCH : FILL);
        if (request == PREFETCH)
            ref_count(ref, METRIC_CACHE(level, CACHE_PREFETCHES));
    }
    if (request == STORE && way && !rules->write_through)
        way->dirty = true;
    else if (request == STORE)
        ask_below(ref, level, address, size, STORE);
    return false;
}

static void prefetch(struct reference *ref, enum cache_level level, uint64_t alert, int distance) {
    uint32_t size = ref->machine.caches[level].line;
    uint64_t line = alert + distance;
    if (line / (4096 / size) != alert / (4096 / size) || held(own(ref, level), line) ||
        (is(ref, level, INCLUSION_EXCLUSIVE) && copies_above(ref, level, line, false)))
        return;
    bring(ref, level, line, PREFETCH)->prefetched = true;
    ref_count(ref, METRIC_CACHE(level, CACHE_PREFETCHES));
}

static void follow_stream(struct reference *ref, enum cache_level level, uint64_t alert) {
    uint64_t page_lines = 4096 / ref->machine.caches[level].line;
    struct ref_stream *streams = own(ref, level)->streams, *oldest = streams, *same = NULL;
    for (struct ref_stream *stream = streams; stream < streams + REF_STREAMS; stream++) {
        if (stream->time && stream->line / page_lines == alert / page_lines)
            same = stream;
        if (stream->time < oldest->time)
            oldest = stream;
    }
    int direction = !same ? 0 : alert == same->line + 1 ? 1 : alert == same->line - 1 ? -1 : 0;
    *(same ? same : oldest) = (struct ref_stream){alert, ++ref->time};
    for (int ahead = 1; direction && ahead <= 4; ahead++)
        prefetch(ref, level, alert, ahead * direction);
}

static void invalidate_others(struct reference *ref, uint64_t start, uint32_t size) {
    for (struct ref_thread *thread = ref->threads; thread < ref->threads + REF_THREADS; thread++)
        for (enum cache_level level = 0;
             thread != ref->thread && is_sibling(ref, thread) && level < LEVEL_L3; level++)
            for (uint32_t i = 0; i < size; i += ref->machine.caches[level].line) {
                uint64_t line = (start + i) / ref->machine.caches[level].line;
                struct ref_way *way = held(&thread->levels[level], line);
                if (way) {
                    way->valid = false;
                    map_set(&thread->levels[level].invalidated, line, 1);
                }
            }
}

static bool holds(struct ref_thread *thread, uint64_t line) {
    return held(&thread->levels[LEVEL_L1I], line) || held(&thread->levels[LEVEL_L1D], line) ||
           held(&thread->levels[LEVEL_L2], line);
}

static bool holds_dirty(struct ref_thread *thread, uint64_t line) {
    struct ref_way *first = held(&thread->levels[LEVEL_L1D], line);
    struct ref_way *second = held(&thread->levels[LEVEL_L2], line);
    return (first && first->dirty) || (second && second->dirty);
}

static void snoop(struct reference *ref, uint64_t line, bool store) {
    struct ref_thread *self = ref->thread;
    bool msi = ref->machine.protocol == PROTOCOL_MSI, shared = false;
    if (holds(self, line)) {
        if (!store || holds_dirty(self, line) || !(msi || map_get(&self->shared, line)))
            return;
        ref_count(ref, METRIC_UPGRADES);
    }
    ref->requester = self;
    for (struct ref_thread *other = ref->threads; other < ref->threads + REF_THREADS; other++) {
        if (other == self || !is_sibling(ref, other) || !holds(other, line))
            continue;
        ref->thread = other;
        ref_control(ref, LEVEL_L1D, line, true);
        ref_control(ref, LEVEL_L2, line, true);
        if (store)
            ref_count(ref, METRIC_INVALIDATIONS);
        map_set(&other->shared, line, shared = !store);
    }
    map_set(&self->shared, line, shared);
    ref->thread = self;
    ref->requester = NULL;
}

void ref_demand(struct reference *ref, enum cache_level first, uint64_t address, uint32_t size) {
    bool store = ref->miss_kind == CACHE_WRITE_MISSES;
    uint32_t line = ref->machine.caches[first].line;
    if (ref->machine.protocol != PROTOCOL_INVALIDATE)
        snoop(ref, address / ref->machine.caches[LEVEL_L1D].line, store);
    if (store)
        invalidate_others(ref, address / line * line, line);
    serve(ref, first, address, size, store ? STORE : FILL);
    for (enum cache_level level = 0; level < CACHE_LEVELS; level++) {
        vector_each (alert, &own(ref, level)->alerts) {
            if (ref->machine.caches[level].prefetch == PREFETCH_NEXT_LINE)
                prefetch(ref, level, *alert, 1);
            if (ref->machine.caches[level].prefetch == PREFETCH_STREAM)
                follow_stream(ref, level, *alert);
        }
        own(ref, level)->alerts.count = 0;
    }
}

void ref_control(struct reference *ref, enum cache_level level, uint64_t line, bool clean) {
    struct ref_way *way = held(own(ref, level), line);
    if (clean && way && way->dirty) {
        way->dirty = false;
        write_back(ref, level, line);
    }
    for (struct ref_thread *thread = ref->threads; thread < ref->threads + REF_THREADS; thread++) {
        if (clean || !is_sibling(ref, thread))
            continue;
        if ((way = held(ref_level_of(ref, thread, level), line)))
            way->valid = false;
        if ((way = ref_cache_find(&ref_level_of(ref, thread, level)->shadow, line)))
            way->valid = false;
    }
}

void ref_check_inclusion(struct reference *ref) {
    for (enum cache_level level = LEVEL_L2; level <= LEVEL_L3; level++)
        for (enum cache_level above = 0; !is(ref, level, INCLUSION_NONE) && above < level;
             above++) {
            const struct ref_cache *upper = &own(ref, above)->cache;
            for (size_t i = 0;
                 machine_has_cache(&ref->machine, level) && i < (size_t)upper->sets * upper->ways;
                 i++)
                if (upper->all[i].valid)
                    assert_int_equal(!!ref_cache_find(&own(ref, level)->cache, upper->all[i].line),
                                     is(ref, level, INCLUSION_INCLUSIVE));
        }
}
