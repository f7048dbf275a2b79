// What --why does at a lookup in a first level. It is inline, since a plain machine has it compiled
// for each origin.
#pragma once

#include "sim/why/classifier.h"
#include "sim/why/object_map.h"
#include "sim/why/rows.h"
#include "sim/why/sharing.h"

#define VISIT static inline __attribute__((always_inline)) void

static inline struct data_row *row_at(const struct sim *sim, uint32_t number) {
    return &sim->why->rows->all.items[number - 1];
}

static inline bool has_company(const struct core *core) {
    return core->process->cores.count > 1;
}

// As why_find_object.
VISIT find_object(struct lookup *lookup) {
    struct core *core = lookup->core;
    lookup->needs_object = false;
    lookup->object = lookup->origin == ORIGIN_FETCH
                         ? SIM_OBJECT_CODE
                         : object_map_object(core->process->why->objects, lookup->address);
    if (!core->tally_mask)
        return;
    struct recent_row row =
        data_rows_recall(core->sim, core->sim->why->rows, lookup->tally, lookup->object);
    lookup->row = row.number;
    lookup->tally = row.tally;
    const struct ranges *huge = &core->process->why->huge_pages;
    if (huge->sorted.count)
        row_at(core->sim, row.number)->huge_lead += ranges_find(huge, lookup->address) ? 1 : -1;
}

VISIT follow_pattern(const struct lookup *lookup) {
    const struct sim *sim = lookup->core->sim;
    if (!lookup->row || lookup->origin == ORIGIN_FETCH)
        return;
    struct data_row *row = row_at(sim, lookup->row);
    vote_cast(&row->strides, sim->why->stride);
    refetches_note_miss(&row->refetches, lookup->address, sim->layout.line_shift[LEVEL_L1D],
                        lookup->core->thread);
}

// Most stays use few words.
VISIT clear_counts(struct word_counts *counts, uint64_t used) {
    while (used)
        counts->words[take_word(&used)].accesses = 0;
}

// Hands what the note has gathered to the row that fetched the line and to the search for sharing.
VISIT close_note(struct core *core, struct line_note *note, bool shared, bool invalidated) {
    const struct sim *sim = core->sim;
    uint64_t used = note->used[0] | note->used[1];
    if (note->filler) {
        struct data_row *row = row_at(sim, note->filler);
        row->fetched_bytes += (uint64_t)1 << sim->layout.line_shift[LEVEL_L1D];
        row->used_bytes += (uint64_t)__builtin_popcountll(used) << sim->why->use_shift;
    }
    if (shared && used && core->tally_mask)
        sharing_add_stay(core, note, invalidated);
    for (unsigned store = 0; note->counts && store < 2; store++)
        clear_counts(&note->counts[store], note->used[store]);
    *note = (struct line_note){.counts = note->counts};
}

// The lookup has its object.
VISIT replace_note(const struct lookup *lookup, struct line_note *note, bool on_demand,
                   bool shared) {
    if (note->filler) {
        struct data_row *evicted = row_at(lookup->core->sim, note->filler);
        evicted->evictions++;
        vote_cast(&evicted->evictors, lookup->object);
    }
    close_note(lookup->core, note, shared, false);
    note->filler = on_demand && lookup->origin != ORIGIN_FETCH ? lookup->row : 0;
}

VISIT drop_hints(struct core *core, enum cache_level level, uint64_t line) {
    for (enum side side = 0; side < SIDES; side++)
        if (core->sim->layout.first_level[side] == level)
            *hint_of(core, side, line) = (struct hint){0};
}

// A plain machine's lookup, which has left `line` in `slot` of the core's `first`.
struct visited {
    uint64_t line, now;
    size_t slot;
    enum cache_level level;
    struct passed *miss; // on its way down, or NULL after a hit
    bool shared;
    bool split_l1; // is known to be so, which saves a test
};

// All but the note of the bytes used. The lower levels count its class, and ask their own
// classifiers.
VISIT classify_visit(const struct lookup *lookup, struct visited visited) {
    struct core *core = lookup->core;
    struct classifier *classifier = core->why->classifiers[visited.level];
    struct line_note *note = &core->why->notes[visited.slot];
    struct verdict verdict = classify_by_slots(classifier, visited.line, true, visited.now);
    uint64_t *shadow_age = classifier->latest_age;
    if (verdict.dropped != NO_LINE && visited.split_l1)
        *hint_of(core, side_of(lookup->origin), verdict.dropped) = (struct hint){0};
    else if (verdict.dropped != NO_LINE)
        drop_hints(core, visited.level, verdict.dropped);
    if (visited.miss)
        visited.miss->kind |= (uint32_t)verdict.class << PASSED_CLASS_SHIFT;
    if (visited.miss && visited.level == LEVEL_L1D) {
        follow_pattern(lookup);
        replace_note(lookup, note, true, visited.shared);
    }
    note->shadow_age = shadow_age;
}
