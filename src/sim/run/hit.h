// Settling an access by its hint, and what to do when that fails.
#pragma once

#include "sim/model/general.h"
#include "sim/run/path.h"
#include "sim/why/calls.h"
#include "sim/why/why.h"

// `why` is a constant at each call, so that a run without it pays nothing. Only under --why does
// `tally` matter.
static inline __attribute__((always_inline)) bool follow_hint(struct core *core, uint64_t address,
                                                              uint32_t size, enum origin origin,
                                                              uint32_t tally, uint64_t now,
                                                              bool why) {
    const struct layout *layout = &core->sim->layout;
    const struct slots *slots = &core->first;
    unsigned shift = layout->first_shift[side_of(origin)];
    uint64_t line = address >> shift;
    struct hint hint = *hint_of(core, side_of(origin), line);
    uint64_t wrong = (slots->keys[hint.line] ^ line) | ((address + size - 1) >> shift ^ line) |
                     (slots->keys[hint.page] ^ address >> layout->page_shift) |
                     (~slots->flags[hint.line] & LINE_OWNED & origin * LINE_OWNED);
    if (__builtin_expect(wrong != 0, 0))
        return false;
    slots->ages[hint.line] = slots->ages[hint.page] = now;
    if (why)
        why_hinted(core, hint.line, address, size, origin, tally, now);
    return true;
}

// `tally` is the site's own.
static inline void miss_hint(struct core *core, uint64_t address, uint32_t size, enum origin origin,
                             uint32_t tally) {
    struct sim *sim = core->sim;
    if (core->why)
        why_begin(sim->why, address, origin, tally);
    if (core->call_stack)
        tally = calls_tally(core, tally);
    if (sim->layout.plain)
        sim->path->lookup(core, address, size, origin, tally);
    else
        general_lookup(core, address, size, origin, tally);
}

// The same, but by the quicker ways of a plain machine where it can. There a split is a count and
// then a lookup for each line, which may well be hinted.
static inline void run_unhinted(struct core *core, uint64_t address, uint32_t size,
                                enum origin origin, uint32_t tally) {
    struct sim *sim = core->sim;
    unsigned shift = sim->layout.first_shift[side_of(origin)];
    if (!sim->layout.plain || core->why || core->call_stack ||
        !further_pieces(address, size, shift)) {
        miss_hint(core, address, size, origin, tally);
        return;
    }
    if (origin != ORIGIN_FETCH)
        general_count_split(core, address, size, origin, tally);
    for (uint32_t piece; size; address += piece, size -= piece) {
        piece = first_piece(address, size, shift);
        uint64_t now = ++sim->clock;
        if (!follow_hint(core, address, piece, origin, tally, now, false) &&
            !sim->shortcuts[origin](core, address, tally, now))
            miss_hint(core, address, piece, origin, tally);
    }
}
