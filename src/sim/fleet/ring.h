// One set of a member's LRU cache, as a ring of records with the oldest at its head.
//
// A hit does not reorder the ring. It only gives the record an age and marks it as touched, and the
// ring keeps this promise: every record behind an untouched one is younger. So an untouched record
// at the head is the victim, and only a touched one makes the ring be searched.
#pragma once

#include "sim/cache/cache.h"
#include "sim/fleet/records.h"

enum {
    RING_MOST_WAYS = 32 // beyond, sorting could cost more than the rings save
};

struct ring {
    uint32_t head;
    uint32_t records[];
};

struct ring_cache {
    uint32_t *words; // NULL if the member lacks the level
    uint32_t sets, ways;
    member_mask members; // that share it
};

static inline struct ring *ring_of(const struct ring_cache *cache, uint64_t line) {
    return (struct ring *)(cache->words +
                           (size_t)set_of_line(line, cache->sets) * (cache->ways + 1));
}

static inline uint32_t ring_after(uint32_t place, uint32_t ways) {
    return place + 1 == ways ? 0 : place + 1;
}

// Brings the oldest record to the head of an L1D's ring, and returns it. Most lines there are soon
// touched again, so a sort would not last.
static inline uint32_t ring_raise_oldest(struct ring *ring, const struct ring_cache *cache,
                                         uint64_t *words) {
    uint32_t head = ring->head, oldest = head;
    uint64_t least = UINT64_MAX;
    for (uint32_t place = head, left = cache->ways; left--;
         place = ring_after(place, cache->ways)) {
        const struct record *record = record_at(words, ring->records[place]);
        oldest = record->ages[0] < least ? place : oldest;
        least = record->ages[0] < least ? record->ages[0] : least;
        if (!(record->levels[PRIVATE_L1D].touched & cache->members))
            break;
    }
    uint32_t number = ring->records[oldest];
    ring->records[oldest] = ring->records[head];
    record_at(words, number)->levels[PRIVATE_L1D].touched &= ~cache->members;
    return ring->records[head] = number;
}

// For the L2 of `member`. Afterwards no record is touched.
void ring_sort(struct ring *ring, const struct ring_cache *cache, unsigned member, uint64_t *words);
// The empty way goes to the head.
void ring_remove(const struct ring_cache *cache, uint64_t line, uint32_t number);
