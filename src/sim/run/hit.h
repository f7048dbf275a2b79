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
