#include "sim/front/aarch64/miss.h"

#include "sim/front/aarch64/hit_test.h"

#include <string.h>

// x0 and x2 are scratch. The registers of --why are free.
enum {
    OP = 1,
    PAGE = 3, // the address of its age
    ADDRESS = 6,
    LINE,
    TALLY,
    TALLY_WORDS,
    QUEUE,
    REQUEST,
    SET, // the address of its first age
    TAG,
    COUNTS, // and scratch before that
    FLAGS,  // the victim's
};

// For encode_operation. The lanes are the two words of a vector, and their minimum is that of
// doubles.
#define COMPARE_UNLESS_EQUAL 0xfa401004u // ccmp, which leaves the flags at "equal" otherwise
#define TEST_HIGH_BITS 0xf201c000u       // ands with that of each byte
#define LOAD_PAIR_OF_LANES 0x3dc00000u   // the pair's index goes in bit 10 on
#define SHIFT_LANES 0x4f405400u          // the distance goes in bit 16 on
#define OR_LANES 0x4ea01c00u
#define LESSER_LANES 0x4ee0f400u
#define LEAST_LANE 0x7ef0f800u
#define MOVE_FROM_LANE 0x9e660000u
// For encode_branch.
#define LOAD_LITERAL_LANES 0x9c000000u
#define UNLESS_BIT 0x36000000u // tbz; the bit goes in bit 19 on

// Vector registers.
enum {
    LEAST,
    RANKS,
    WAYS,
};

struct routine {
    struct code *code;
    const struct core *core;
    const struct level *level;
    enum origin origin;
    bool store;
    const uint32_t *otherwise;
    const uint32_t *ways, *counts; // tables: as ranks_of adds, and by the victim's flags
};

// From a slot's age to its word of another array.
static size_t in_slots(enum slot_array array) {
    return array * sizeof(uint64_t[COMMON_SLOTS]);
}

static void require(const struct routine *routine, unsigned first, uint32_t unless,
                    unsigned second) {
    emit_operation(routine->code, SUBS, ZR, first, second);
    emit_branch(routine->code, unless, routine->otherwise);
}

// As look_in_tlb.
static void require_page(const struct routine *routine) {
    struct code *code = routine->code;
    emit_field(code, X0, ADDRESS, SMALL_PAGE_SHIFT, 64 - SMALL_PAGE_SHIFT);
    emit_field(code, X2, X0, 0, number_log2(PAGE_PREDICTIONS));
    emit_element(code, X2, CORE, X2, 2);
    emit_transfer(code, LDR, 4, PAGE_SLOT, X2, in_predictor(page_prediction(SIDE_DATA, 0)));
    emit_element(code, PAGE, AGES, PAGE_SLOT, 3);
    emit_transfer(code, LDR, 8, X2, PAGE, in_slots(SLOT_TAGS));
    emit_operation(code, ORN, X0, ZR, X0);
    require(routine, X0, IF_UNEQUAL, X2);
}

// It leaves the set's first slot in LINE_SLOT.
static void require_miss(const struct routine *routine) {
    struct code *code = routine->code;
    const struct cache *cache = &routine->level->cache;
    emit_field(code, LINE, ADDRESS, routine->level->shift, 64 - routine->level->shift);
    emit_constant(code, X0, cache->sets - 1);
    emit_operation(code, AND, X0, X0, LINE);
    emit_constant(code, X2, cache->stride);
    emit_operation(code, MUL, X0, X0, X2);
    emit_add(code, LINE_SLOT, X0, cache->first_slot);
    emit_element(code, SET, AGES, LINE_SLOT, 3);
    emit_add(code, COUNTS, SET, in_slots(SLOT_TAGS));
    emit_operation(code, ORN, TAG, ZR, LINE);
    for (size_t way = 0; way < cache->ways; way += 2) {
        emit(code, encode_pair(LDP, X0, X2, COUNTS, way * sizeof(uint64_t)));
        emit_operation(code, way ? COMPARE_UNLESS_EQUAL : SUBS | ZR, 0, X0, TAG);
        emit_operation(code, COMPARE_UNLESS_EQUAL, 0, X2, TAG);
    }
    emit_branch(code, IF_EQUAL, routine->otherwise);
}

static void require_one_line(const struct routine *routine) {
    struct code *code = routine->code;
    emit_transfer(code, LDR, 2, X0, OP, offsetof(struct op, size));
    emit_field(code, X2, ADDRESS, 0, routine->level->shift);
    emit_element(code, X0, X0, X2, 0);
    emit_compare(code, X0, (uint64_t)1 << routine->level->shift);
    emit_branch(code, IF_ABOVE, routine->otherwise);
}

// As known_pages_has.
static void require_known_page(const struct routine *routine) {
    _Static_assert(sizeof(struct known_group) == 1 << 5, "found by a shift");
    struct code *code = routine->code;
    emit_transfer(code, LDR, 8, COUNTS, CORE, offsetof(struct core, known_pages));
    emit_field(code, X0, ADDRESS, KNOWN_GROUP_SHIFT, number_log2(KNOWN_GROUPS));
    emit_element(code, COUNTS, COUNTS, X0, 5);
    emit_transfer(code, LDR, 8, X0, COUNTS, offsetof(struct known_group, number));
    emit_field(code, X2, ADDRESS, KNOWN_GROUP_SHIFT, 64 - KNOWN_GROUP_SHIFT);
    require(routine, X0, IF_UNEQUAL, X2);
    emit_transfer(code, LDR, 8, X0, COUNTS,
                  offsetof(struct known_group, pages) + routine->store * sizeof(uint64_t));
    emit_field(code, X2, ADDRESS, KNOWN_PAGE_SHIFT, 6);
    emit_operation(code, LSR, X0, X0, X2);
    emit_field(code, X0, X0, 0, 1);
    emit_branch(code, CBZ | X0, routine->otherwise);
}

// In the queue and in the tally's column. An unresolved tally is beyond that too.
static void require_room(const struct routine *routine) {
    struct code *code = routine->code;
    const struct front_end *front = routine->core->front;
    emit_transfer(code, LDR, 4, TALLY, OP, offsetof(struct op, tally));
    emit_constant(code, X2, (uintptr_t)&front->sites->tallies.columns[GROUP_LEVEL + LEVEL_L1D]);
    emit(code, encode_pair(LDP, TALLY_WORDS, X0, X2, offsetof(struct tally_column, words)));
    require(routine, TALLY, IF_NOT_BELOW, X0);
    emit_constant(code, QUEUE, (uintptr_t)&front->queue.open);
    emit_transfer(code, LDR, 8, REQUEST, QUEUE, offsetof(struct miss_segment, lines.end));
    emit_transfer(code, LDR, 8, X2, QUEUE, offsetof(struct miss_segment, pages.start));
    emit_add(code, X0, REQUEST, MOST_REQUESTS * sizeof(struct request));
    require(routine, X0, IF_NOT_BELOW, X2);
}

// As replace_oldest_in_vectors, but it only finds the slot, which SET then points to.
static void choose_victim(const struct routine *routine) {
    struct code *code = routine->code;
    for (size_t way = 0; way < routine->level->cache.ways; way += 2) {
        unsigned ranks = way ? RANKS : LEAST;
        emit_operation(code, LOAD_PAIR_OF_LANES | (uint32_t)way / 2 << 10, ranks, SET, 0);
        emit_operation(code, SHIFT_LANES | WAY_BITS << 16, ranks, ranks, 0);
        emit_branch(code, LOAD_LITERAL_LANES | WAYS, routine->ways + 2 * way);
        emit_operation(code, OR_LANES, ranks, ranks, WAYS);
        if (way)
            emit_operation(code, LESSER_LANES, LEAST, LEAST, ranks);
    }
    emit_operation(code, LEAST_LANE, LEAST, LEAST, 0);
    emit_operation(code, MOVE_FROM_LANE, X0, LEAST, 0);
    emit_field(code, X0, X0, 0, WAY_BITS);
    emit_element(code, LINE_SLOT, LINE_SLOT, X0, 0);
    emit_element(code, SET, SET, X0, 3);
    emit_element(code, X2, AGES, LINE_SLOT, 0);
    emit_transfer(code, LDR, 1, FLAGS, X2, in_slots(SLOT_FLAGS));
}

// As charge, unless a packed word fills up. From here on, things change.
static void charge_miss(const struct routine *routine) {
    struct code *code = routine->code;
    size_t total = offsetof(struct core, totals.packed[GROUP_LEVEL + LEVEL_L1D]);
    emit_transfer(code, LDR, 8, X0, CORE, offsetof(struct core, counting));
    uint32_t *outside = code->next;
    emit(code, CBZ | X0);
    emit_branch(code, ADR | COUNTS, routine->counts);
    emit_operation(code, LOAD_WORD, COUNTS, COUNTS, FLAGS);
    emit_operation(code, LOAD_WORD, X0, TALLY_WORDS, TALLY);
    emit_transfer(code, LDR, 8, X2, CORE, total);
    emit_element(code, X0, X0, COUNTS, 0);
    emit_element(code, X2, X2, COUNTS, 0);
    emit_operation(code, ORR, COUNTS, X0, X2);
    emit_operation(code, TEST_HIGH_BITS, ZR, COUNTS, 0);
    emit_branch(code, IF_UNEQUAL, routine->otherwise);
    emit_operation(code, STORE_WORD, X0, TALLY_WORDS, TALLY);
    emit_transfer(code, STR, 8, X2, CORE, total);
    patch_branch(code, outside);
}

// At REQUEST.
static void put_request(const struct routine *routine, unsigned address, enum request_kind kind) {
    struct code *code = routine->code;
    struct request tail = {.kind = (uint8_t)kind, .origin = (uint8_t)routine->origin};
    uint64_t last_word;
    memcpy(&last_word, &tail.tally, sizeof last_word);
    emit_constant(code, X2, last_word);
    emit_operation(code, ORR, X2, X2, TALLY);
    emit(code, encode_pair(STP, address, X2, REQUEST, 0));
}

// As fill, with the victim's flags known.
static void fill_line(const struct routine *routine) {
    struct code *code = routine->code;
    emit_add(code, CLOCK, CLOCK, 1);
    emit_transfer(code, STR, 8, CLOCK, PAGE, 0);
    emit_transfer(code, STR, 8, CLOCK, SET, 0);
    put_request(routine, ADDRESS, REQUEST_FILL);
    uint32_t *clean = code->next;
    emit(code, UNLESS_BIT | number_log2(LINE_DIRTY) << 19 | FLAGS);
    emit_transfer(code, LDR, 8, X0, SET, in_slots(SLOT_TAGS));
    emit_operation(code, ORN, X0, ZR, X0);
    emit_element(code, X0, ZR, X0, routine->level->shift);
    emit_add(code, REQUEST, REQUEST, sizeof(struct request));
    put_request(routine, X0, REQUEST_DIRTY_VICTIM);
    patch_branch(code, clean);
    emit_constant(code, X0, true);
    emit_transfer(code, STR, 2, X0, REQUEST, offsetof(struct request, ends_lookup));
    emit_add(code, REQUEST, REQUEST, sizeof(struct request));
    emit_transfer(code, STR, 8, REQUEST, QUEUE, offsetof(struct miss_segment, lines.end));
    emit_transfer(code, STR, 8, TAG, SET, in_slots(SLOT_TAGS));
    emit_constant(code, X0, LINE_VALID | (routine->store ? LINE_DIRTY : 0));
    emit_element(code, X2, AGES, LINE_SLOT, 0);
    emit_transfer(code, STR, 1, X0, X2, in_slots(SLOT_FLAGS));
}

// As predict.
static void predict_line(const struct routine *routine) {
    struct code *code = routine->code;
    emit_operation(code, STORE_WORD, LINE, KEYS, LINE_SLOT);
    if (!routine->store)
        emit_operation(code, ORN, X0, ZR, ZR);
    emit_operation(code, STORE_WORD, routine->store ? LINE : X0, STORE_KEYS, LINE_SLOT);
    find_prediction(code, LINE);
    emit_transfer(code, STR, 4, LINE_SLOT, X1, offsetof(struct prediction, line_slot));
    emit_transfer(code, STR, 4, PAGE_SLOT, X1, offsetof(struct prediction, page_slot));
    emit_constant(code, X0, 1);
    emit_operation(code, LSL, X0, X0, LINE);
    emit_transfer(code, LDR, 8, X2, PAGE, in_slots(SLOT_NOTES));
    emit_operation(code, ORR, X2, X2, X0);
    emit_transfer(code, STR, 8, X2, PAGE, in_slots(SLOT_NOTES));
}

static void put_word(struct code *code, uint64_t word) {
    emit(code, (uint32_t)word);
    emit(code, (uint32_t)(word >> 32));
}

static void put_tables(struct routine *routine) {
    routine->ways = routine->code->next;
    for (uint64_t way = 0; way < LANES; way++)
        put_word(routine->code, way | (uint64_t)1 << 61);
    routine->counts = routine->code->next;
    for (unsigned flags = 0; flags <= (LINE_VALID | LINE_DIRTY); flags++)
        put_word(routine->code,
                 PACKED_ONE(LEVEL_MISSES + routine->origin) + victim_counts((uint8_t)flags));
}

bool miss_can_be_compiled(const struct front_end *front, enum side side) {
    const struct level *level = &front->current->l1[side];
    return side == SIDE_DATA && front->forms[side] == FORM_BARE && !front->has_threads &&
           level->cache.ways <= LANES && level->sent_victims == LINE_DIRTY;
}

const uint32_t *compile_miss(struct code *code, const struct core *core, enum origin origin,
                             bool store, const uint32_t *otherwise) {
    struct routine routine = {code,   core,  &core->l1[SIDE_DATA],
                              origin, store, .otherwise = code->next};
    emit_branch(code, B, otherwise);
    put_tables(&routine);
    const uint32_t *entry = code->next;
    emit_transfer(code, LDR, 1, X0, OP, offsetof(struct op, slot));
    emit_operation(code, LOAD_WORD, X0, RECORD, X0);
    emit_transfer(code, LDR, 8, ADDRESS, OP, offsetof(struct op, offset));
    emit_element(code, ADDRESS, ADDRESS, X0, 0);
    require_one_line(&routine);
    require_page(&routine);
    require_miss(&routine);
    if (core->front->tracks_pages)
        require_known_page(&routine);
    require_room(&routine);
    choose_victim(&routine);
    charge_miss(&routine);
    fill_line(&routine);
    predict_line(&routine);
    emit(code, RET);
    return entry;
}
