#include "sim/fleet/ring.h"

void ring_sort(struct ring *ring, const struct ring_cache *cache, unsigned member,
               uint64_t *words) {
    uint64_t ages[RING_MOST_WAYS];
    uint32_t numbers[RING_MOST_WAYS], ways = cache->ways;
    for (uint32_t i = 0, place = ring->head; i < ways; i++, place = ring_after(place, ways)) {
        struct record *record = record_at(words, numbers[i] = ring->records[place]);
        ages[i] = record->ages[1 + member];
        record->levels[PRIVATE_L2].touched &= ~cache->members;
    }
    ring->head = 0;
    for (uint32_t i = 0; i < ways; i++) {
        uint64_t age = ages[i];
        uint32_t place = i;
        for (; place && ages[place - 1] > age; place--) {
            ages[place] = ages[place - 1];
            ring->records[place] = ring->records[place - 1];
        }
        ages[place] = age;
        ring->records[place] = numbers[i];
    }
}

void ring_remove(const struct ring_cache *cache, uint64_t line, uint32_t number) {
    struct ring *ring = ring_of(cache, line);
    for (uint32_t place = ring->head, carried = 0; carried != number;
         place = ring_after(place, cache->ways)) {
        uint32_t found = ring->records[place];
        ring->records[place] = carried;
        carried = found;
    }
}
