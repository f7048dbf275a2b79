#include "sim/back/filter.h"

#include <assert.h>

// The lines that are not pinned have ranks from 0, and the set's cursor counts them.
enum {
    PINNED = UINT8_MAX
};

bool can_filter(const struct machine *smaller, const struct machine *larger) {
    struct cache_shape small = shape_of_cache(smaller, LEVEL_L1D);
    struct cache_shape large = shape_of_cache(larger, LEVEL_L1D);
    return large.sets % small.sets == 0 && small.ways <= large.ways;
}

INLINE void pin(const struct set *set, int8_t rank) {
    for (uint32_t first = 0; first < set->lanes; first += LANES) {
        byte_lanes *ranks = (byte_lanes *)(set->state + first);
        *ranks = (*ranks + (*ranks > rank)) | (*ranks == rank);
    }
    set->header->cursor--;
}

INLINE void unpin(const struct set *set, size_t way) {
    byte_lanes *ranks = (byte_lanes *)set->state + (set->lanes > LANES ? way / LANES : 0);
    *ranks &= ~lane_mask(way % LANES) | (int8_t)set->header->cursor++;
}

// Returns the queue's new end.
OUTLINE struct request *take_control(struct level *l1d, struct demand demand,
                                     const struct request *control) {
    uint64_t line = control->address >> l1d->shift;
    struct set set = cache_set(&l1d->cache, line, ANY_CACHE);
    size_t way = set_find(&set, line, ANY_CACHE);
    if (way != NO_WAY && set.state[way] != PINNED && control->kind != REQUEST_CLEAN)
        pin(&set, (int8_t)set.state[way]);
    level_control(l1d, &demand, control->kind, line);
    return demand.next;
}

INLINE void take_victim(struct level *l1d, const struct request *victim, struct cache_form form) {
    struct set set = cache_set(&l1d->cache, victim->address >> l1d->shift, form);
    size_t way = set_find(&set, victim->address >> l1d->shift, form);
    assert(way != NO_WAY);
    if (victim->kind != REQUEST_CLEAN_VICTIM)
        set.flags[way] |= LINE_DIRTY;
    if (victim->kind != REQUEST_WRITE_BACK)
        unpin(&set, way);
}

INLINE void take_fill(struct level *l1d, struct demand *demand, uint64_t address,
                      struct level_form form) {
    uint64_t line = address >> l1d->shift;
    struct set set = cache_set(&l1d->cache, line, form.cache);
    size_t way = set_find(&set, line, form.cache);
    if (way != NO_WAY) {
        pin(&set, (int8_t)set.state[way]);
        return;
    }
    if (set.header->filled < set.ways) {
        set.state[way = set_take_empty_way(&set)] = PINNED;
    } else {
        way = lowest_ranked(&set);
        pin(&set, 0);
    }
    struct outcome outcome = {.counts = PACKED_ONE(LEVEL_MISSES + demand->origin)};
    send_below(l1d, demand, REQUEST_FILL, address, 0, form);
    evict(l1d, demand, set_reflag(&set, set_retag(&set, way, line), LINE_VALID), &outcome, form);
    charge(&demand->accounts, GROUP_LEVEL + LEVEL_L1D, outcome.counts);
}

static bool is_victim(const struct request *request) {
    return request->kind == REQUEST_CLEAN_VICTIM || request->kind == REQUEST_DIRTY_VICTIM;
}

INLINE void pass_as(struct level *given, struct demand *demand, struct requests requests,
                    struct level_form form) {
    struct level copy = *given, *l1d = &copy; // which no store to a set can change
    for (const struct request *request = requests.start; request < requests.end; request++) {
        demand->origin = request->origin;
        if (request->kind == REQUEST_FILL && request->origin != ORIGIN_FETCH) {
            uint64_t address = request->address;
            if (request + 1 < requests.end && is_victim(request + 1))
                take_victim(l1d, ++request, form.cache);
            take_fill(l1d, demand, address, form);
        } else if (request->kind == REQUEST_WRITE_BACK) {
            take_victim(l1d, request, form.cache);
        } else {
            if (request->kind >= REQUEST_INVALIDATE && request->origin == LEVEL_L1D)
                demand->next = take_control(given, *demand, request);
            *demand->next++ = *request;
        }
    }
}

INLINE void pass_any(struct level *l1d, struct pass *pass, struct requests requests) {
    struct demand *demand = &pass->demand;
    struct demand own = {{.totals = demand->accounts.totals}, .next = demand->next};
    if (l1d->cache.ways <= LANES)
        pass_as(l1d, &own, requests,
                (struct level_form){{.ranked = true, .narrow = true}, .queued = true});
    else
        pass_as(l1d, &own, requests, (struct level_form){{.ranked = true}, .queued = true});
    demand->next = own.next;
}

static void pass_portably(struct level *l1d, struct pass *pass, struct requests requests) {
    pass_any(l1d, pass, requests);
}

WITH_VECTORS static void pass_with_vectors(struct level *l1d, struct pass *pass,
                                           struct requests requests) {
    pass_any(l1d, pass, requests);
}

level_pass *filtered_pass(bool vectors) {
    return vectors ? pass_with_vectors : pass_portably;
}
