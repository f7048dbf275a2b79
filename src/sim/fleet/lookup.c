// Takes the front's misses through the members. A line is looked up once for all, and then only a
// cache that lacks it has work to do.
#include "sim/fleet/squad.h"
#include "sim/run/path.h"

#define INLINE static inline __attribute__((always_inline))

enum {
    MISSES_AT_ONCE = SQUAD_QUEUE_ITEMS / 3, // each can pass on itself and two write-backs
    LOOK_AHEAD = 8,                         // items, of which most misses have two
    FETCH_KIND = ORIGIN_FETCH * ORIGIN_OUTCOMES,
};

struct pass {
    struct squad_core *own;
    struct outcomes *outcomes;
    member_mask all, with_own_l1d, with_l2;
    unsigned line_shift;
    struct passed *next[SQUAD_MOST_MEMBERS];
};

struct access_of_line {
    uint64_t line;
    uint32_t number; // of its record
    uint32_t kind;   // its origin times ORIGIN_OUTCOMES
};

static void pass_to_l3(struct pass *pass, member_mask members, uint64_t line, uint32_t kind) {
    for (; members; members &= members - 1)
        *pass->next[first_member(members)]++ =
            (struct passed){line << pass->line_shift, TALLY_BIN, kind};
}

// A cache that lacks the line, and what lies at the head of the line's set there.
struct vacancy {
    struct ring *ring;
    uint32_t member, head, victim;
};

INLINE void fill(struct pass *pass, enum private_level level, struct vacancy vacancy,
                 struct access_of_line access, uint64_t *words) {
    const struct ring_cache *cache = &pass->own->caches[level][vacancy.member];
    member_mask members = cache->members;
    uint32_t number = vacancy.victim, head = vacancy.head;
    if (record_at(words, number)->levels[level].touched & members) {
        if (level == PRIVATE_L1D) {
            number = ring_raise_oldest(vacancy.ring, cache, words);
        } else {
            ring_sort(vacancy.ring, cache, vacancy.member, words);
            number = vacancy.ring->records[head = 0];
        }
    }
    vacancy.ring->records[head] = access.number;
    vacancy.ring->head = ring_after(head, cache->ways);
    uint64_t *outcomes = pass->outcomes[vacancy.member].totals + access.kind +
                         (level == PRIVATE_L2 ? OUTCOME_L2 : OUTCOME_FIRST);
    if (!number) {
        outcomes[0]++;
        return;
    }
    struct record *victim = record_at(words, number);
    struct holding *holding = &victim->levels[level];
    if (holding->dirty & members) {
        holding->dirty &= ~members;
        outcomes[LINE_VALID | LINE_DIRTY]++;
        pass_to_l3(pass, level == PRIVATE_L2 ? members : write_back_to_l2(victim, members),
                   victim->line, PASSED_WRITEBACK);
    } else {
        outcomes[LINE_VALID]++;
    }
    holding->held &= ~members;
    if (!record_is_held(victim))
        records_remove(&pass->own->records, number);
}

// All the victims are found first, so that the host can look for them side by side. Once it has
// seen a fill change a victim, it would hold each search back until the one before had ended.
INLINE void fill_all(struct pass *pass, enum private_level level, member_mask missing,
                     struct access_of_line access, uint64_t *words) {
    struct vacancy vacancies[SQUAD_MOST_MEMBERS], *end = vacancies;
    for (; missing; missing &= missing - 1) {
        unsigned member = first_member(missing);
        struct ring *ring = ring_of(&pass->own->caches[level][member], access.line);
        *end = (struct vacancy){ring, member, ring->head, ring->records[ring->head]};
        __builtin_prefetch(&record_at(words, end++->victim)->levels[level], 1);
    }
    for (const struct vacancy *vacancy = vacancies; vacancy < end; vacancy++)
        fill(pass, level, *vacancy, access, words);
}

INLINE void look_in_l2(struct pass *pass, member_mask askers, struct access_of_line access,
                       uint64_t *words) {
    struct record *record = record_at(words, access.number);
    struct holding *holding = &record->levels[PRIVATE_L2];
    member_mask missing = askers & ~holding->held;
    holding->touched |= askers & holding->held;
    holding->held |= askers & pass->with_l2;
    for (uint64_t now = pass->own->clock; askers; askers &= askers - 1)
        record->ages[1 + first_member(askers)] = now;
    if (!missing)
        return;
    pass_to_l3(pass, missing, access.line, access.kind);
    fill_all(pass, PRIVATE_L2, missing & pass->with_l2, access, words);
}

// The filter has put the access's line in place of another. The pinned ones that came before that
// line have outlived it, so they are now younger than a record behind them.
INLINE void exchange_pinned(struct pass *pass, struct access_of_line access, uint32_t replaced,
                            uint64_t left_line, uint64_t *words) {
    const struct ring_cache *pinned = &pass->own->pinned;
    struct ring *ring = ring_of(pinned, access.line);
    uint32_t place = ring->head, carried = ring->records[place];
    ring->records[place] = access.number;
    ring->head = place = ring_after(place, pinned->ways);
    if (!replaced)
        return;
    struct record *record;
    while ((record = record_at(words, carried))->line != left_line) {
        record->levels[PRIVATE_L1D].touched = pass->all;
        uint32_t found = ring->records[place];
        ring->records[place] = carried;
        carried = found;
        place = ring_after(place, pinned->ways);
    }
    record->ages[0] = pass->own->clock;
    if (replaced & LINE_DIRTY)
        record->levels[PRIVATE_L1D].dirty = pass->all;
}

INLINE void look_in_l1d(struct pass *pass, struct access_of_line access, uint64_t *words) {
    struct record *record = record_at(words, access.number);
    struct holding *holding = &record->levels[PRIVATE_L1D];
    member_mask missing = pass->all & ~holding->held;
    record->ages[0] = AGE_PINNED + pass->own->clock;
    holding->touched = holding->held;
    if (!missing)
        return;
    holding->held = pass->all;
    look_in_l2(pass, missing, access, words);
    fill_all(pass, PRIVATE_L1D, missing & pass->with_own_l1d, access, words);
}

// Returns the item after those of the miss.
INLINE const struct passed *look_up(struct pass *pass, const struct passed *item) {
    struct records *records = &pass->own->records;
    uint64_t line = item->address >> pass->line_shift;
    uint32_t replaced = item->kind >> PASSED_REPLACED_SHIFT;
    struct access_of_line access = {line, records_find(records, line), (uint16_t)item->kind};
    if (!access.number)
        access.number = records_add(records, line);
    uint64_t *words = records->words.items;
    pass->own->clock++;
    if (access.kind == FETCH_KIND) {
        pass->outcomes[0].totals[FETCH_KIND + OUTCOME_FIRST + replaced]++;
        look_in_l2(pass, pass->all, access, words);
        if (!record_is_held(record_at(words, access.number)))
            records_remove(records, access.number);
        return item + 1;
    }
    item += replaced & LINE_VALID;
    exchange_pinned(pass, access, replaced, item->address >> pass->line_shift, words);
    look_in_l1d(pass, access, words);
    return item + 1;
}

// The host's caches hold few of the records, so each is asked for early, and its bucket earlier.
INLINE void look_ahead(const struct pass *pass, const struct passed *item) {
    const struct records *records = &pass->own->records;
    __builtin_prefetch(
        records_bucket(records, item[(size_t)2 * LOOK_AHEAD].address >> pass->line_shift));
    const uint64_t *record = records->words.items +
                             *records_bucket(records, item[LOOK_AHEAD].address >> pass->line_shift);
    __builtin_prefetch(record, 1);
    __builtin_prefetch(record + 8, 1);
}

void fleet_pass_lines(const struct core *core, size_t squad_index, struct queue queue) {
    struct post post = post_of(core, squad_index);
    struct squad *squad = post.squad;
    struct pass pass = {post.own,       squad->outcomes[post.counting],
                        squad->all,     squad->with_own_l1d,
                        squad->with_l2, .line_shift = core->sim->layout.line_shift[LEVEL_L1D]};
    while (queue.start < queue.end) {
        for (size_t i = 0; i < squad->count; i++)
            pass.next[i] = squad->queues + i * SQUAD_QUEUE_ITEMS;
        for (unsigned left = MISSES_AT_ONCE; left && queue.start < queue.end; left--) {
            if (queue.end - queue.start > (ptrdiff_t)2 * LOOK_AHEAD)
                look_ahead(&pass, queue.start);
            queue.start = look_up(&pass, queue.start);
        }
        for (size_t i = 0; i < squad->count; i++)
            core->sim->path->pass_l3(
                &post.l3[i], pass.line_shift, &pass.outcomes[i],
                (struct queue){squad->queues + i * SQUAD_QUEUE_ITEMS, pass.next[i]});
    }
}
