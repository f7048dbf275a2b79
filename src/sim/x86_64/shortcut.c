#include "sim/x86_64/shortcut.h"

#include "sim/run/path.h"
#include "sim/x86_64/registers.h"
#include "sim/x86_64/vectors.h"

#define ADDRESS RSI
#define TALLY RDX
#define SET RCX // its first slot, less its cache's base
#define WAY RAX
#define CACHE_SET R8  // while the TLB has SET
#define NEXT_LINE RCX // in the batch
#define KEY R9        // the line or the page
#define PAGE_SLOT R10
#define LINE_SLOT R11

// Vector registers.
enum {
    LEAST = 1, // and the next two are scratch
    SPARE = 2,
    RANKS = 4, // one for every four ways of the cache; later, the masks of those that stay
    LINES = 8, // KEY in each lane
    PAGES = 9,
};

enum {
    NARROW_WAYS = 16,
    BATCH_PREFETCH = 512, // bytes ahead, since the other thread may hold the batch's lines
};

struct routine {
    struct assembler *out;
    const struct entrance *entrance;
    enum origin origin;
    bool stores;
    uint8_t passed_victims;
    const uint8_t *decline;
    const uint8_t *lane_numbers; // as `ranked` adds them
};

bool shortcut_can_be_compiled(const struct sim *sim) {
    return sim->layout.usual && !sim->why && sim->path != &path_portable &&
           machine_cache_ways(&sim->machine.caches[LEVEL_L1D]) <= NARROW_WAYS &&
           machine_cache_ways(&sim->machine.caches[LEVEL_L1I]) <= NARROW_WAYS;
}

static struct memory word_of(enum reg array, enum reg slot, size_t further) {
    return (struct memory){array, slot, 3, (int32_t)(further * sizeof(uint64_t))};
}

static struct memory hinted_lines_of_page(void) {
    return word_of(KEYS, PAGE_SLOT, USUAL_SLOTS);
}

static struct memory flags_of_line(void) {
    return (struct memory){KEYS, LINE_SLOT, 0, (int32_t)(sizeof(uint64_t) * 2 * USUAL_SLOTS)};
}

static struct memory page_hint(const struct routine *routine, enum reg index) {
    size_t first = page_hint_index(side_of(routine->origin), 0);
    return (struct memory){
        CORE, index, 2, (int32_t)(offsetof(struct core, hints.of_page) + sizeof(uint32_t) * first)};
}

static struct memory line_hint(enum side side, enum reg index, size_t field) {
    size_t first = offsetof(struct core, hints.of_line) + hint_index(side, 0) * sizeof(struct hint);
    return (struct memory){CORE, index, 3, (int32_t)(first + field)};
}

static void emit_shifted(struct assembler *out, enum reg to, enum reg from, unsigned bits) {
    with_register(out, LOAD, to, from);
    shift(out, WIDE, EXT_RIGHT, to, bits);
}

static void emit_masked(struct assembler *out, enum reg to, enum reg from, uint32_t mask) {
    with_register(out, LOAD_32, to, from);
    with_constant(out, 0, EXT_AND, to, (int32_t)mask);
}

static void emit_hint_index(struct assembler *out, enum reg to, enum reg line) {
    with_register(out, MULTIPLY_32, to, line);
    put(out, HINT_MULTIPLIER, 4);
    shift(out, 0, EXT_RIGHT, to, 32 - HINT_BITS);
}

static void emit_broadcast(struct assembler *out, unsigned vector, enum reg reg) {
    on_vectors(out, V_FROM_REG, vector, 0, reg);
    on_vectors(out, V_BROADCAST, vector, 0, vector);
}

// As can_take_shortcut.
static void emit_conditions(const struct routine *routine, unsigned lookups) {
    struct assembler *out = routine->out;
    _Static_assert(sizeof(struct quiet_group) == 3 * sizeof(uint64_t), "found as 3 × 8");
    emit_shifted(out, RAX, ADDRESS, QUIET_GROUP_SHIFT);
    emit_masked(out, RCX, RAX, QUIET_GROUPS - 1);
    with_memory(out, LOAD_ADDRESS, RCX, (struct memory){RCX, RCX, 1, 0});
    with_memory(out, LOAD, RDI, at(CORE, offsetof(struct core, quiet)));
    with_memory(out, COMPARE, RAX, word_of(RDI, RCX, 0));
    branch(out, IF_DIFFERENT, routine->decline);
    with_memory(out, LOAD, RAX, word_of(RDI, RCX, 1 + routine->stores));
    emit_shifted(out, RCX, ADDRESS, QUIET_PAGE_SHIFT);
    with_register(out, TEST_BIT, RCX, RAX);
    branch(out, IF_NOT_BELOW, routine->decline);
    with_memory(out, LOAD, RAX, at(CORE, offsetof(struct core, cursors.lines)));
    with_constant(out, WIDE, EXT_ADD, RAX,
                  (int32_t)(sizeof(struct passed) * MOST_PASSED_AT_ONCE * lookups));
    with_memory(out, COMPARE, RAX, at(CORE, offsetof(struct core, cursors.pages)));
    branch(out, IF_ABOVE, routine->decline);
}

// Finds KEY's set, and puts KEY in each lane of `keys`.
static void emit_set(struct assembler *out, const struct first_sets *sets, unsigned keys) {
    emit_masked(out, SET, KEY, sets->mask);
    if (number_is_power_of_two(sets->stride)) {
        shift(out, 0, EXT_LEFT, SET, number_log2(sets->stride));
    } else {
        with_register(out, MULTIPLY_32, SET, SET);
        put(out, sets->stride, 4);
    }
    emit_broadcast(out, keys, KEY);
}

// Sets WAY, or else the carry flag.
static void emit_find(struct assembler *out, const struct first_sets *sets, unsigned keys) {
    for (uint32_t lane = 0; lane < sets->stride; lane += 4) {
        on_vector_memory(out, V_EQUAL, SPARE, keys, word_of(KEYS, SET, sets->base + lane));
        on_vectors(out, V_SIGNS, lane ? RDI : WAY, 0, SPARE);
        if (lane) {
            shift(out, 0, EXT_LEFT, RDI, lane);
            with_register(out, OR_TO_REG_32, WAY, RDI);
        }
    }
    put(out, 0xf3, 1); // which makes the next one tzcnt
    with_register(out, LOWEST_BIT_32, WAY, WAY);
}

// As least_rank. Sets WAY, and for the cache, the masks of the ways that stay.
static void emit_oldest(const struct routine *routine, const struct first_sets *sets) {
    struct assembler *out = routine->out;
    bool is_cache = sets == &routine->entrance->cache_sets;
    unsigned minima[2] = {0}; // two grow side by side
    load_constant(out, RDI, (uintptr_t)routine->lane_numbers);
    for (uint32_t i = 0; i < sets->stride / 4; i++) {
        unsigned ranks = is_cache ? RANKS + i : LEAST + (i < 2 ? i : 2);
        on_vector_memory(out, V_LOAD, ranks, 0, word_of(AGES, SET, sets->base + (size_t)4 * i));
        on_vectors(out, V_SHIFT, V_EXT_LEFT, ranks, ranks);
        put(out, number_log2(CACHE_MAX_SCANNED_WAYS), 1);
        on_vector_memory(out, V_OR, ranks, ranks, at(RDI, sizeof(uint64_t) * 4 * i));
        if (i >= 2)
            on_vectors(out, V_LESSER, LEAST + i % 2, minima[i % 2], ranks);
        minima[i % 2] = i >= 2 ? LEAST + i % 2 : ranks;
    }
    if (sets->stride > 4) {
        on_vectors(out, V_LESSER, LEAST, minima[0], minima[1]);
        minima[0] = LEAST;
    }
    on_vectors(out, V_SHUFFLE_HALVES, SPARE, minima[0], minima[0]);
    put(out, 1, 1);
    on_vectors(out, V_LESSER, LEAST, minima[0], SPARE);
    on_vectors(out, V_SHUFFLE_PAIRS, SPARE, 0, LEAST);
    put(out, 5, 1);
    on_vectors(out, V_LESSER, LEAST, LEAST, SPARE);
    on_vectors(out, V_TO_REG_32, LEAST, 0, WAY);
    with_constant(out, 0, EXT_AND, WAY, CACHE_MAX_SCANNED_WAYS - 1);
    for (uint32_t i = 0; is_cache && i < sets->stride / 4; i++)
        on_vectors(out, V_GREATER, RANKS + i, RANKS + i, LEAST);
}

// As store_where, with the values in a vector.
static void emit_replace(const struct routine *routine, enum reg array, unsigned values) {
    const struct first_sets *sets = &routine->entrance->cache_sets;
    for (uint32_t i = 0; i < sets->stride / 4; i++) {
        struct memory lanes = word_of(array, CACHE_SET, sets->base + (size_t)4 * i);
        on_vector_memory(routine->out, V_CHOOSE, SPARE, values, lanes);
        put(routine->out, (RANKS + i) << 4, 1);
        on_vector_memory(routine->out, V_STORE, SPARE, 0, lanes);
    }
}

static void emit_slot(struct assembler *out, enum reg slot, const struct first_sets *sets) {
    with_memory(out, LOAD_ADDRESS, slot, (struct memory){SET, WAY, 0, (int32_t)sets->base});
}

static void emit_passed(struct assembler *out, enum reg place, enum reg address, enum reg tally) {
    with_memory(out, STORE, address, at(place, offsetof(struct passed, address)));
    with_memory(out, STORE_32, tally, at(place, offsetof(struct passed, tally)));
}

static void emit_drop_hint(struct assembler *out, enum reg line) {
    emit_hint_index(out, RAX, line);
    store_constant(out, line_hint(SIDE_DATA, RAX, offsetof(struct hint, line)), 0, 4);
}

// As drop_hints_of_page.
static void emit_drop_hints(struct assembler *out) {
    with_memory(out, LOAD, RDI, hinted_lines_of_page());
    with_register(out, TEST, RDI, RDI);
    uint8_t *none = branch_near(out, IF_ZERO);
    with_memory(out, LOAD_32, RCX, word_of(KEYS, PAGE_SLOT, 0));
    shift(out, 0, EXT_LEFT, RCX, USUAL_PAGE_SHIFT - USUAL_LINE_SHIFT);
    const uint8_t *next = out->next;
    put(out, 0xf3, 1);
    with_register(out, WIDE | LOWEST_BIT_32, RAX, RDI);
    with_register(out, OR_TO_REG_32, RAX, RCX);
    emit_drop_hint(out, RAX);
    on_vectors(out, VEX_0F38 | VEX_WIDE | 0xf3, 1, RDI, RDI); // blsr
    branch(out, IF_DIFFERENT, next);
    with_memory(out, STORE, RDI, hinted_lines_of_page());
    land_here(out, none);
}

static void emit_page_hint_test(const struct routine *routine) {
    emit_masked(routine->out, RAX, KEY, PAGE_HINTS - 1);
    with_memory(routine->out, LOAD_32, PAGE_SLOT, page_hint(routine, RAX));
    with_memory(routine->out, COMPARE, KEY, word_of(KEYS, PAGE_SLOT, 0));
}

// Returns the branch that is taken if the page's own hint was right. A page that is there without
// one is rare, and left to C.
static uint8_t *emit_wide_search(const struct routine *routine, const struct first_sets *sets) {
    struct assembler *out = routine->out;
    emit_page_hint_test(routine);
    uint8_t *found = branch_later(out, IF_ZERO);
    emit_set(out, sets, PAGES);
    for (uint32_t lane = 0; lane < sets->stride; lane += 4) {
        on_vector_memory(out, V_EQUAL, lane ? SPARE : LEAST, PAGES,
                         word_of(KEYS, SET, sets->base + lane));
        if (lane)
            on_vectors(out, V_OR, LEAST, LEAST, SPARE);
    }
    on_vectors(out, V_TEST, LEAST, 0, LEAST);
    branch(out, IF_DIFFERENT, routine->decline);
    return found;
}

// Returns the branch that is taken if the page is there.
static uint8_t *emit_tlb_search(const struct routine *routine) {
    struct assembler *out = routine->out;
    const struct first_sets *sets = &routine->entrance->tlb_sets;
    if (sets->stride > NARROW_WAYS)
        return emit_wide_search(routine, sets);
    emit_set(out, sets, PAGES);
    emit_find(out, sets, PAGES);
    emit_slot(out, PAGE_SLOT, sets);
    return branch_later(out, IF_NOT_BELOW);
}

static void emit_tlb_miss(const struct routine *routine) {
    struct assembler *out = routine->out;
    const struct first_sets *sets = &routine->entrance->tlb_sets;
    struct memory cursor = at(CORE, offsetof(struct core, cursors.pages));
    with_memory(out, LOAD, RDI, cursor);
    with_constant(out, WIDE, EXT_SUBTRACT, RDI, sizeof(struct passed));
    with_memory(out, STORE, RDI, cursor);
    with_memory(out, PREFETCH_TO_WRITE, EXT_TO_L1, (struct memory){RDI, RSP, 0, -BATCH_PREFETCH});
    emit_passed(out, RDI, KEY, TALLY);
    store_constant(out, at(RDI, offsetof(struct passed, kind)), routine->origin * ORIGIN_OUTCOMES,
                   4);
    emit_oldest(routine, sets);
    emit_slot(out, PAGE_SLOT, sets);
    if (routine->origin != ORIGIN_FETCH)
        emit_drop_hints(out);
    with_memory(out, STORE, KEY, word_of(KEYS, PAGE_SLOT, 0));
}

static void emit_page_use(const struct routine *routine) {
    struct assembler *out = routine->out;
    const struct first_sets *sets = &routine->entrance->tlb_sets;
    with_memory(out, STORE, CLOCK, word_of(AGES, PAGE_SLOT, 0));
    if (sets->stride > NARROW_WAYS || routine->origin == ORIGIN_FETCH) {
        emit_masked(out, RAX, KEY, PAGE_HINTS - 1);
        with_memory(out, STORE_32, PAGE_SLOT, page_hint(routine, RAX));
    }
}

// The write-back is always written, and only then kept or not: the host cannot predict which.
static void emit_pass_miss(const struct routine *routine) {
    struct assembler *out = routine->out;
    const size_t kind = offsetof(struct passed, kind);
    with_memory(out, LOAD, NEXT_LINE, at(CORE, offsetof(struct core, cursors.lines)));
    with_memory(out, LOAD_8, RAX, flags_of_line());
    with_constant(out, 0, EXT_AND, RAX, LINE_VALID | LINE_DIRTY);
    with_memory(out, PREFETCH_TO_WRITE, EXT_TO_L1, at(NEXT_LINE, BATCH_PREFETCH));
    emit_passed(out, NEXT_LINE, ADDRESS, TALLY);
    store_constant(out, at(NEXT_LINE, kind), routine->origin * ORIGIN_OUTCOMES, 4);
    store_16(out, at(NEXT_LINE, kind + 2), RAX);
    with_constant(out, WIDE, EXT_ADD, NEXT_LINE, sizeof(struct passed));
    if (routine->origin != ORIGIN_FETCH) {
        with_memory(out, LOAD, RDI, word_of(KEYS, LINE_SLOT, 0));
        shift(out, WIDE, EXT_LEFT, RDI, USUAL_LINE_SHIFT);
        with_memory(out, STORE, RDI, at(NEXT_LINE, offsetof(struct passed, address)));
        store_constant(out, at(NEXT_LINE, offsetof(struct passed, tally)), TALLY_BIN, 4);
        store_constant(out, at(NEXT_LINE, kind), PASSED_WRITEBACK, 4);
        with_constant(out, 0, EXT_AND, RAX, routine->passed_victims);
        shift(out, 0, EXT_LEFT, RAX, number_log2(sizeof(struct passed) / routine->passed_victims));
        with_register(out, ADD_TO_REG, NEXT_LINE, RAX);
    }
    with_memory(out, STORE, NEXT_LINE, at(CORE, offsetof(struct core, cursors.lines)));
}

static void emit_hint(const struct routine *routine) {
    struct assembler *out = routine->out;
    enum side side = side_of(routine->origin);
    if (side == SIDE_DATA) {
        with_memory(out, LOAD, RAX, hinted_lines_of_page());
        with_register(out, SET_BIT, KEY, RAX);
        with_memory(out, STORE, RAX, hinted_lines_of_page());
    }
    emit_hint_index(out, RAX, KEY);
    with_memory(out, STORE_32, LINE_SLOT, line_hint(side, RAX, offsetof(struct hint, line)));
    with_memory(out, STORE_32, PAGE_SLOT, line_hint(side, RAX, offsetof(struct hint, page)));
}

static void emit_answer(struct assembler *out, bool answer) {
    load_constant(out, RAX, answer);
    put_return(out);
}

static void emit_ending(const struct routine *routine, bool missed, bool with_hint) {
    struct assembler *out = routine->out;
    emit_page_use(routine);
    emit_shifted(out, KEY, ADDRESS, USUAL_LINE_SHIFT);
    if (missed) {
        emit_pass_miss(routine);
        emit_replace(routine, KEYS, LINES);
        emit_broadcast(out, LINES, CLOCK);
        emit_replace(routine, AGES, LINES);
    } else {
        with_memory(out, STORE, CLOCK, word_of(AGES, LINE_SLOT, 0));
    }
    if (missed || routine->stores)
        store_constant(out, flags_of_line(),
                       routine->stores ? LINE_VALID | LINE_DIRTY | LINE_OWNED : LINE_VALID, 1);
    if (with_hint)
        emit_hint(routine);
    else
        emit_drop_hint(out, KEY);
    emit_answer(out, true);
}

// With the line's way known. The TLB comes between the cache's search and its changes, so that the
// two searches overlap: the host would hold the second back until it knew where the first stores.
static void emit_rest(const struct routine *routine, bool missed) {
    struct assembler *out = routine->out;
    emit_slot(out, LINE_SLOT, &routine->entrance->cache_sets);
    if (missed)
        with_register(out, LOAD_32, CACHE_SET, SET);
    shift(out, WIDE, EXT_RIGHT, KEY, USUAL_PAGE_SHIFT - USUAL_LINE_SHIFT);
    uint8_t *found = emit_tlb_search(routine);
    emit_tlb_miss(routine);
    if (missed && routine->origin != ORIGIN_FETCH)
        emit_ending(routine, true, false);
    aim(found, out->next);
    emit_ending(routine, missed, true);
}

const uint8_t *shortcut_compile(struct assembler *out, const struct core *core,
                                enum shortcut_kind kind) {
    enum origin origin = kind == SHORTCUT_MODIFY ? ORIGIN_READ : (enum origin)kind;
    struct routine routine = {out, &core->entrances[side_of(origin)], origin,
                              .stores = kind == SHORTCUT_MODIFY || origin == ORIGIN_WRITE,
                              .passed_victims = core->sim->layout.passed_victims};
    align(out, 64);
    routine.lane_numbers = out->next;
    for (uint64_t lane = 0; lane < CACHE_MAX_SCANNED_WAYS; lane++)
        put(out, lane | (uint64_t)1 << 61, 8);
    routine.decline = out->next;
    emit_answer(out, false);

    const struct first_sets *sets = &routine.entrance->cache_sets;
    align(out, 64);
    const uint8_t *entry = out->next;
    emit_conditions(&routine, 1);
    with_memory(out, AND_TO_REG_32, TALLY, at(CORE, offsetof(struct core, tally_mask)));
    with_register(out, UNARY, EXT_INCREMENT, CLOCK);
    emit_shifted(out, KEY, ADDRESS, USUAL_LINE_SHIFT);
    emit_set(out, sets, LINES);
    emit_find(out, sets, LINES);
    uint8_t *found = branch_later(out, IF_NOT_BELOW);
    emit_oldest(&routine, sets);
    emit_rest(&routine, true);
    aim(found, out->next);
    emit_rest(&routine, false);
    return entry;
}

void shortcut_emit_pair_test(struct assembler *out, const struct core *core, enum origin origin,
                             const uint8_t *decline) {
    struct routine routine = {out, &core->entrances[SIDE_DATA], origin,
                              .stores = origin == ORIGIN_WRITE, .decline = decline};
    emit_conditions(&routine, 2);
    if (routine.entrance->tlb_sets.stride <= NARROW_WAYS)
        return;
    emit_shifted(out, KEY, ADDRESS, USUAL_PAGE_SHIFT);
    emit_page_hint_test(&routine);
    branch(out, IF_DIFFERENT, decline);
}
