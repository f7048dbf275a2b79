// A set is a ring of records, with empty ways first. A hit leaves the ring alone and marks the
// record as *reused*, which a pinned one is too. Every record behind one that is not reused is
// younger than it, so the search for a victim mostly ends at the ring's head.
#include "sim/back/filter.h"

#include "base/hash.h"

#include <assert.h>

#define PINNED ((uint64_t)1 << 63)

enum {
    LOOK_AHEAD = 8 // requests, of which most misses have two
};

enum depth {
    IN_L1D,
    IN_L2,
    DEPTHS
};

// It is named by its first word. Record 0 stands for an empty way.
struct line_record {
    uint64_t line;
    uint32_t next; // in its bucket, or among the free ones
    struct holders {
        uint32_t held, dirty, reused; // a bit for each machine
    } in[DEPTHS];
    uint32_t found_in; // the L1Ds that held it as it came to the filter
    // When it left the filter, or PINNED plus when it came there. Then its last use in each L2.
    uint64_t ages[];
};

struct set_ring {
    uint32_t head, ways[];
};

struct filtered {
    VECTOR(uint64_t) records;
    uint32_t record_words, first_free;
    uint32_t *buckets;
    size_t bucket_mask;
    unsigned shift;
    uint32_t present[DEPTHS];
    uint64_t now;
    // Lines that share a set in any L1D are in one class. Of those that have left the filter, this
    // has the latest age that one had there.
    uint64_t *latest_of_class, class_mask;
    struct ring_cache {
        uint32_t *words;
        uint32_t sets, ways;
        uint64_t counts; // packed, and not yet charged
    } caches[DEPTHS][MOST_FILTERED];
    struct filtered_machine machines[MOST_FILTERED];
};

// NOLINTBEGIN(bugprone-macro-parentheses): `i` is the name being declared
#define each_machine(i, machines)                                                                  \
    for (uint32_t left_ = (machines), i; left_ && (i = (uint32_t)__builtin_ctz(left_), true);      \
         left_ &= left_ - 1)
// NOLINTEND(bugprone-macro-parentheses)

INLINE struct line_record *record_at(const struct filtered *all, size_t number) {
    return (struct line_record *)(all->records.items + number);
}

static uint32_t append_record(struct filtered *all) {
    size_t number = all->records.count;
    if (number + all->record_words > UINT32_MAX)
        memory_exhausted();
    vector_reach(&all->records, number + all->record_words - 1);
    return (uint32_t)number;
}

// Other L2s have rules, or count traffic, that only model/level.h knows.
bool filtered_has_l2(const struct machine *machine) {
    struct level_form form = level_form_of(machine, LEVEL_L2);
    return form.bare && form.cache.ranked && machine_has_cache(machine, LEVEL_L3) &&
           machine->caches[LEVEL_L2].line == machine->caches[LEVEL_L1D].line &&
           machine->caches[LEVEL_L1I].prefetch == PREFETCH_NONE;
}

struct filtered *filtered_new(const struct filtered_machine *machines, size_t count) {
    assert(count && count <= MOST_FILTERED);
    struct filtered *all = memory_new(1, sizeof *all);
    uint32_t sets = 0;
    for (size_t i = 0; i < count; i++) {
        all->machines[i] = machines[i];
        for (enum depth depth = 0; depth <= filtered_has_l2(machines[i].machine); depth++) {
            struct cache_shape shape = shape_of_cache(machines[i].machine, LEVEL_L1D + depth);
            all->caches[depth][i] =
                (struct ring_cache){memory_new(shape.sets, (1 + shape.ways) * sizeof(uint32_t)),
                                    shape.sets, shape.ways, 0};
            all->present[depth] |= 1U << i;
            all->bucket_mask |= ((size_t)4 << number_log2((uint64_t)shape.sets * shape.ways)) - 1;
        }
        sets |= all->caches[IN_L1D][i].sets;
    }
    all->record_words = (uint32_t)(sizeof(struct line_record) / sizeof(uint64_t) + 1 + count);
    append_record(all);
    all->buckets = memory_new(all->bucket_mask + 1, sizeof *all->buckets);
    all->shift = number_log2(machines->machine->caches[LEVEL_L1D].line);
    all->class_mask = (sets & -sets) - 1;
    all->latest_of_class = memory_new(sets & -sets, sizeof *all->latest_of_class);
    return all;
}

void filtered_delete(struct filtered *all) {
    if (!all)
        return;
    for (enum depth depth = 0; depth < DEPTHS; depth++)
        each_machine (i, all->present[depth])
            free(all->caches[depth][i].words);
    vector_free(&all->records);
    free(all->buckets);
    free(all->latest_of_class);
    free(all);
}

static bool is_here(enum cache_level level) {
    return level == LEVEL_L1D || level == LEVEL_L2;
}

void filtered_list(const struct filtered *all, enum cache_level level, struct line_list *list) {
    for (size_t at = 0; is_here(level) && at < all->records.count; at += all->record_words)
        if (record_at(all, at)->in[level - LEVEL_L1D].held)
            vector_push(&list->lines, record_at(all, at)->line << all->shift);
}

INLINE uint32_t *bucket_of(const struct filtered *all, uint64_t line) {
    return &all->buckets[hash_near(line) & all->bucket_mask];
}

// The link to the line's record, or the 0 that ends its bucket.
INLINE uint32_t *link_to(const struct filtered *all, uint64_t line) {
    uint32_t *link = bucket_of(all, line);
    while (*link && record_at(all, *link)->line != line)
        link = &record_at(all, *link)->next;
    return link;
}

// Puts the line's record first in its bucket, where it will soon be looked for again, or adds one.
static uint32_t bring_forward(struct filtered *all, uint64_t line) {
    uint32_t *link = link_to(all, line), number = *link;
    if (number) {
        *link = record_at(all, number)->next;
    } else {
        number = all->first_free ? all->first_free : append_record(all);
        all->first_free = record_at(all, number)->next;
        *record_at(all, number) = (struct line_record){.line = line};
    }
    record_at(all, number)->next = *bucket_of(all, line);
    return *bucket_of(all, line) = number;
}

INLINE void release(struct filtered *all, uint32_t number, enum depth depth, uint32_t machines) {
    struct line_record *record = record_at(all, number);
    if ((record->in[depth].held &= ~machines) || record->in[!depth].held)
        return;
    *link_to(all, record->line) = record->next;
    record->next = all->first_free;
    all->first_free = number;
}

INLINE void send(struct filtered *all, uint32_t machines, const struct request *request) {
    each_machine (i, machines)
        *all->machines[i].queue->end++ = *request;
}

INLINE void write_back(struct filtered *all, struct line_record *record, enum depth depth,
                       uint32_t machines) {
    uint32_t taken = depth == IN_L1D ? machines & record->in[IN_L2].held : 0;
    record->in[depth].dirty &= ~machines;
    record->in[IN_L2].dirty |= taken;
    each_machine (i, machines)
        all->caches[depth][i].counts += PACKED_ONE(LEVEL_WRITEBACKS);
    send(all, machines & ~taken,
         &(struct request){record->line << all->shift, .kind = REQUEST_WRITE_BACK});
}

INLINE struct set_ring *ring_of(const struct ring_cache *cache, uint64_t line) {
    size_t set = set_of_line(line, cache->sets);
    return (struct set_ring *)(cache->words + set * (1 + cache->ways));
}

INLINE uint32_t way_after(uint32_t way, uint32_t ways) {
    return way + 1 == ways ? 0 : way + 1;
}

INLINE bool is_in_order(const struct line_record *record, enum depth depth, uint32_t machine) {
    return !(record->in[depth].reused >> machine & 1);
}

// Swaps it with the ring's head, and returns it.
INLINE uint32_t raise_oldest(const struct filtered *all, struct set_ring *ring, enum depth depth,
                             uint32_t machine) {
    uint32_t ways = all->caches[depth][machine].ways, way = ring->head, oldest = way;
    uint64_t least = UINT64_MAX;
    for (uint32_t left = ways; left--; way = way_after(way, ways)) {
        const struct line_record *record = record_at(all, ring->ways[way]);
        uint64_t age = record->ages[depth == IN_L1D ? 0 : 1 + machine];
        oldest = age < least ? way : oldest;
        least = age < least ? age : least;
        if (is_in_order(record, depth, machine))
            break;
    }
    uint32_t number = ring->ways[oldest];
    ring->ways[oldest] = ring->ways[ring->head];
    return ring->ways[ring->head] = number;
}

// The rings are found first, so that the host fetches their heads side by side.
INLINE void fill_all(struct filtered *all, uint32_t number, enum depth depth, uint32_t machines,
                     enum origin origin) {
    struct set_ring *rings[MOST_FILTERED];
    uint32_t heads[MOST_FILTERED];
    uint64_t line = record_at(all, number)->line;
    each_machine (i, machines) {
        rings[i] = ring_of(&all->caches[depth][i], line);
        __builtin_prefetch(record_at(all, heads[i] = rings[i]->ways[rings[i]->head])->in, 1);
    }
    each_machine (i, machines) {
        struct ring_cache *cache = &all->caches[depth][i];
        struct set_ring *ring = rings[i];
        uint32_t victim = heads[i], head = ring->head;
        if (!is_in_order(record_at(all, victim), depth, i))
            victim = raise_oldest(all, ring, depth, i);
        ring->ways[head] = number;
        ring->head = way_after(head, cache->ways);
        cache->counts +=
            PACKED_ONE(LEVEL_MISSES + origin) + (victim ? PACKED_ONE(LEVEL_EVICTIONS) : 0);
        if (record_at(all, victim)->in[depth].dirty >> i & 1)
            write_back(all, record_at(all, victim), depth, 1U << i);
        if (victim)
            release(all, victim, depth, 1U << i);
    }
}

INLINE void take_fill(struct filtered *all, const struct request *request) {
    uint64_t line = request->address >> all->shift, now = ++all->now;
    uint32_t number = *bucket_of(all, line), askers = all->present[IN_L1D];
    if (!number || record_at(all, number)->line != line)
        number = bring_forward(all, line);
    struct line_record *record = record_at(all, number);
    bool is_data = request->origin != ORIGIN_FETCH;
    if (is_data) {
        record->ages[0] = PINNED + now;
        record->found_in = record->in[IN_L1D].held;
        record->in[IN_L1D].held = record->in[IN_L1D].reused = askers;
        askers &= ~record->found_in;
    }
    struct holders *l2 = &record->in[IN_L2];
    uint32_t missing = askers & all->present[IN_L2] & ~l2->held;
    l2->reused = (l2->reused | askers) & ~missing;
    l2->held |= missing;
    each_machine (i, askers)
        record->ages[1 + i] = now;
    send(all, missing | (askers & ~all->present[IN_L2]), request);
    fill_all(all, number, IN_L2, missing, request->origin);
    if (is_data)
        fill_all(all, number, IN_L1D, askers, request->origin);
    else
        release(all, number, IN_L2, 0);
}

// A victim of the filter, or a line that it has cleaned.
INLINE void take_victim(struct filtered *all, const struct request *request) {
    struct line_record *record = record_at(all, *link_to(all, request->address >> all->shift));
    assert(record->ages[0] & PINNED);
    if (request->kind != REQUEST_CLEAN_VICTIM)
        record->in[IN_L1D].dirty = all->present[IN_L1D];
    if (request->kind == REQUEST_WRITE_BACK)
        return;
    uint64_t *latest = &all->latest_of_class[record->line & all->class_mask];
    if (record->ages[0] > *latest) { // it has outlived none that came later
        record->in[IN_L1D].reused = record->found_in;
        *latest = record->ages[0];
    }
    record->ages[0] = ++all->now;
}

static void take_control(struct filtered *all, const struct request *control) {
    uint32_t number = *link_to(all, control->address >> all->shift);
    struct line_record *record = record_at(all, number);
    enum depth depth = control->origin - LEVEL_L1D;
    if (control->kind == REQUEST_CLEAN) {
        write_back(all, record, depth, record->in[depth].dirty);
        return;
    }
    each_machine (i, record->in[depth].held) {
        const struct ring_cache *cache = &all->caches[depth][i];
        struct set_ring *ring = ring_of(cache, record->line);
        for (uint32_t way = ring->head, carried = 0; carried != number;
             way = way_after(way, cache->ways)) {
            uint32_t found = ring->ways[way];
            ring->ways[way] = carried;
            carried = found;
        }
    }
    record->in[depth].dirty = 0;
    if (number)
        release(all, number, depth, UINT32_MAX);
}

// The host's caches hold few of the records, so each is asked for early, and its bucket earlier.
INLINE void look_ahead(const struct filtered *all, const struct request *request) {
    __builtin_prefetch(bucket_of(all, request[2 * LOOK_AHEAD].address >> all->shift));
    const uint64_t *record =
        all->records.items + *bucket_of(all, request[LOOK_AHEAD].address >> all->shift);
    for (size_t word = 0; word < all->record_words; word += 8)
        __builtin_prefetch(record + word, 1);
}

static bool is_victim(const struct request *request) {
    return request->kind == REQUEST_CLEAN_VICTIM || request->kind == REQUEST_DIRTY_VICTIM;
}

// Returns the next request.
INLINE const struct request *take(struct filtered *all, const struct request *request,
                                  const struct request *end) {
    if (end - request > 2 * LOOK_AHEAD)
        look_ahead(all, request);
    const struct request *next = request + 1;
    if (request->kind == REQUEST_FILL) {
        if (next < end && is_victim(next))
            take_victim(all, next++);
        take_fill(all, request);
    } else if (request->kind == REQUEST_WRITE_BACK) {
        take_victim(all, request);
    } else {
        if (request->kind >= REQUEST_INVALIDATE && is_here(request->origin))
            take_control(all, request);
        send(all, all->present[IN_L1D], request);
    }
    return next;
}

void filtered_pass(struct filtered *all, struct requests requests, bool counting) {
    each_machine (i, all->present[IN_L1D])
        all->machines[i].queue->end = all->machines[i].queue->start;
    for (const struct request *request = requests.start; request < requests.end;) {
        for (unsigned left = REQUESTS_AT_ONCE; left && request < requests.end; left--)
            request = take(all, request, requests.end);
        for (enum depth depth = 0; depth < DEPTHS; depth++)
            each_machine (i, all->present[depth]) {
                charge(&(struct accounts){.totals = counting ? all->machines[i].totals : NULL},
                       GROUP_LEVEL + LEVEL_L1D + depth, all->caches[depth][i].counts);
                all->caches[depth][i].counts = 0;
            }
    }
}
