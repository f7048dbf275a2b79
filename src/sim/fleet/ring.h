// One set of a member's LRU cache, as a ring of records with the oldest at its head.
//
// A hit does not reorder the ring. It only gives the record an age and marks it as touched, and the
// ring keeps this promise: every record behind an untouched one is younger. So an untouched record
// at the head is the victim, and a touched one is first moved to where its age belongs.
#pragma once

#include "sim/cache/cache.h"
#include "sim/fleet/records.h"

struct ring {
    uint32_t head;
    uint32_t records[];
};

struct ring_cache {
    uint32_t *words; // NULL if the member lacks the level
    uint32_t sets, ways;
    member_mask members; // that share it
    uint32_t age;        // which of a record's is its own
};

static inline struct ring *ring_of(const struct ring_cache *cache, uint64_t line) {
    return (struct ring *)(cache->words +
                           (size_t)set_of_line(line, cache->sets) * (cache->ways + 1));
}

static inline uint32_t ring_after(uint32_t place, uint32_t ways) {
    return place + 1 == ways ? 0 : place + 1;
}

// Makes the head the tail, and then moves it ahead of the younger records.
static inline void ring_reorder_head(struct ring *ring, const struct ring_cache *cache,
                                     uint64_t *words) {
    uint32_t place = ring->head, moved = ring->records[place];
    uint32_t head = ring->head = ring_after(place, cache->ways);
    uint64_t age = record_at(words, moved)->ages[cache->age];
    while (place != head) {
        uint32_t before = (place ? place : cache->ways) - 1, other = ring->records[before];
        if (record_at(words, other)->ages[cache->age] < age)
            break;
        ring->records[place] = other;
        place = before;
    }
    ring->records[place] = moved;
}

// Returns the record that made way.
static inline uint32_t ring_fill(const struct ring_cache *cache, enum private_level level,
                                 uint64_t *words, uint64_t line, uint32_t number) {
    struct ring *ring = ring_of(cache, line);
    for (;;) {
        uint32_t head = ring->head, victim = ring->records[head];
        member_mask *touched = &record_at(words, victim)->levels[level].touched;
        if (!(*touched & cache->members)) {
            ring->records[head] = number;
            ring->head = ring_after(head, cache->ways);
            return victim;
        }
        *touched &= ~cache->members;
        ring_reorder_head(ring, cache, words);
    }
}

// The empty way goes to the head.
static inline void ring_remove(const struct ring_cache *cache, uint64_t line, uint32_t number) {
    struct ring *ring = ring_of(cache, line);
    for (uint32_t place = ring->head, carried = 0; carried != number;
         place = ring_after(place, cache->ways)) {
        uint32_t found = ring->records[place];
        ring->records[place] = carried;
        carried = found;
    }
}
