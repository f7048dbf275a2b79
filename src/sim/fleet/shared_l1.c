// Each line that any cache holds has one record, and a set is a ring of records, the oldest first.
//
// A hit does not reorder the rings. It only marks the record as *touched*, and a ring keeps this
// promise: every record behind an untouched one is younger. So an untouched record at the head is
// the victim, and a touched one is first moved to where its age belongs.
#include "sim/fleet/shared_l1.h"

#include "base/memory.h"
#include "sim/cache/wide.h"

struct record {
    uint64_t age;
    cache_mask held, dirty, touched;
    uint32_t next_free;
};

// Record 0 stands for an empty way. No cache has its bit, so it is never freed.
static const cache_mask HELD_FOR_EVER = (cache_mask)1 << SHARED_L1_MOST_CACHES;

struct ring {
    uint32_t head;
    uint32_t records[];
};

struct rings {
    uint32_t *words;
    uint32_t sets, ways;
};

struct shared_l1 {
    struct record *records;
    uint64_t *lines; // by record
    struct wide_index *index;
    uint32_t first_free, used;
    uint64_t clock;
    unsigned line_shift;
    cache_mask all;
    struct rings caches[SHARED_L1_MOST_CACHES];
};

struct shared_l1 *shared_l1_new(const struct cache_shape *shapes, size_t count,
                                unsigned line_shift) {
    struct shared_l1 *l1 = memory_new(1, sizeof *l1);
    size_t most = 2; // record 0, and a line on its way in
    for (size_t i = 0; i < count; i++) {
        size_t words = (size_t)shapes[i].sets * (shapes[i].ways + 1);
        l1->caches[i] =
            (struct rings){memory_new(words, sizeof(uint32_t)), shapes[i].sets, shapes[i].ways};
        most += (size_t)shapes[i].sets * shapes[i].ways;
    }
    l1->records = memory_new(most, sizeof *l1->records);
    l1->lines = memory_new(most, sizeof *l1->lines);
    l1->index = wide_new(most);
    l1->records[l1->used++].held = HELD_FOR_EVER;
    l1->line_shift = line_shift;
    l1->all = ((cache_mask)1 << count) - 1;
    return l1;
}

void shared_l1_delete(struct shared_l1 *l1) {
    for (size_t i = 0; i < SHARED_L1_MOST_CACHES; i++)
        free(l1->caches[i].words);
    free(l1->records);
    free(l1->lines);
    wide_delete(l1->index);
    free(l1);
}

static uint32_t add_record(struct shared_l1 *l1, uint64_t line) {
    uint32_t number = l1->first_free ? l1->first_free : l1->used++;
    l1->first_free = l1->records[number].next_free;
    l1->records[number] = (struct record){0};
    l1->lines[number] = line;
    wide_add(l1->index, line, number);
    return number;
}

static void free_record(struct shared_l1 *l1, uint32_t number) {
    wide_remove(l1->index, l1->lines, number);
    l1->records[number].held = 0;
    l1->records[number].next_free = l1->first_free;
    l1->first_free = number;
}

// NULL if no cache holds the line.
static struct record *find_record(const struct shared_l1 *l1, uint64_t line) {
    uint32_t number = wide_find(l1->index, l1->lines, line);
    return number == NO_SLOT ? NULL : &l1->records[number];
}

static struct ring *ring_of(const struct rings *cache, uint64_t line) {
    return (struct ring *)(cache->words +
                           (size_t)set_of_line(line, cache->sets) * (cache->ways + 1));
}

static uint32_t place_after(uint32_t place, uint32_t ways) {
    return place + 1 == ways ? 0 : place + 1;
}

static uint32_t place_before(uint32_t place, uint32_t ways) {
    return (place ? place : ways) - 1;
}

// Makes the head the tail, and then moves it ahead of the younger records.
static void reorder_head(struct ring *ring, uint32_t ways, const struct record *records) {
    uint32_t place = ring->head, moved = ring->records[place];
    ring->head = place_after(place, ways);
    while (place != ring->head) {
        uint32_t before = place_before(place, ways);
        if (records[ring->records[before]].age < records[moved].age)
            break;
        ring->records[place] = ring->records[before];
        place = before;
    }
    ring->records[place] = moved;
}

// Returns the record that made way.
static uint32_t fill(struct ring *ring, uint32_t ways, struct record *records, cache_mask bit,
                     uint32_t number) {
    while (records[ring->records[ring->head]].touched & bit) {
        records[ring->records[ring->head]].touched &= ~bit;
        reorder_head(ring, ways, records);
    }
    uint32_t head = ring->head, victim = ring->records[head];
    ring->records[head] = number;
    ring->head = place_after(head, ways);
    return victim;
}

static void look_up(struct shared_l1 *l1, struct passed miss, struct passed **next) {
    uint64_t line = miss.address >> l1->line_shift;
    uint32_t number = wide_find(l1->index, l1->lines, line);
    if (number == NO_SLOT)
        number = add_record(l1, line);
    struct record *records = l1->records;
    cache_mask missing = l1->all & ~records[number].held;
    records[number].age = ++l1->clock;
    records[number].touched = records[number].held;
    records[number].held = l1->all;
    for (; missing; missing &= missing - 1) {
        unsigned cache = (unsigned)__builtin_ctz(missing);
        cache_mask bit = missing & -missing;
        const struct rings *rings = &l1->caches[cache];
        uint32_t victim = fill(ring_of(rings, line), rings->ways, records, bit, number);
        struct passed *item = next[cache]++;
        *item = miss;
        item->kind |= (victim ? LINE_VALID : 0U) << PASSED_REPLACED_SHIFT;
        if (records[victim].dirty & bit) {
            records[victim].dirty &= ~bit;
            item->kind |= LINE_DIRTY << PASSED_REPLACED_SHIFT;
            *next[cache]++ =
                (struct passed){l1->lines[victim] << l1->line_shift, 0, PASSED_WRITEBACK};
        }
        if (!(records[victim].held &= ~bit))
            free_record(l1, victim);
    }
}

// While a line is in the filter, every cache holds it, so its stores can be made known as it
// leaves.
const struct passed *shared_l1_run(struct shared_l1 *l1, const struct passed *item,
                                   const struct passed *end, struct passed **next) {
    for (; item < end; item++) {
        struct passed miss = {item->address, TALLY_BIN, (uint16_t)item->kind};
        if (miss.kind == ORIGIN_FETCH * ORIGIN_OUTCOMES) {
            miss.kind = item->kind;
            for (unsigned cache = 0; l1->all >> cache; cache++)
                *next[cache]++ = miss;
            continue;
        }
        if (item->kind & LINE_DIRTY << PASSED_REPLACED_SHIFT)
            find_record(l1, (++item)->address >> l1->line_shift)->dirty = l1->all;
        look_up(l1, miss, next);
    }
    return item;
}

// The empty way goes to the head.
static void remove_from_ring(struct ring *ring, uint32_t ways, uint32_t number) {
    uint32_t place = ring->head;
    for (uint32_t carried = 0; carried != number; place = place_after(place, ways)) {
        uint32_t found = ring->records[place];
        ring->records[place] = carried;
        carried = found;
    }
}

void shared_l1_remove(struct shared_l1 *l1, uint64_t line) {
    struct record *record = find_record(l1, line);
    if (!record)
        return;
    uint32_t number = (uint32_t)(record - l1->records);
    for (cache_mask left = record->held; left; left &= left - 1) {
        const struct rings *rings = &l1->caches[__builtin_ctz(left)];
        remove_from_ring(ring_of(rings, line), rings->ways, number);
    }
    free_record(l1, number);
}

cache_mask shared_l1_clean(struct shared_l1 *l1, uint64_t line, bool dirty_in_filter) {
    struct record *record = find_record(l1, line);
    if (!record)
        return 0;
    cache_mask dirty = dirty_in_filter ? l1->all : record->dirty;
    record->dirty = 0;
    return dirty;
}

void shared_l1_lines(const struct shared_l1 *l1, struct line_list *list) {
    for (uint32_t number = 1; number < l1->used; number++)
        if (l1->records[number].held)
            vector_push(&list->lines, l1->lines[number]);
}
