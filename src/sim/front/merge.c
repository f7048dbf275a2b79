#include "sim/front/merge.h"

#include <string.h>

enum {
    LINE_MASK = 63, // no more of a slot's bits are watched, so a longer line counts as several
    MOST_OTHERS = 7,
};

bool merge_watch_slots(struct block *block, const uint64_t *record, bool is_first) {
    struct low_bits *slots = block_low_bits(block);
    bool changed = false;
    for (unsigned slot = 1; slot < block->record_words; slot++) {
        uint8_t value = record[slot] & LINE_MASK;
        if (is_first)
            slots[slot] = (struct low_bits){value, LINE_MASK};
        uint8_t differing = (slots[slot].value ^ value) & slots[slot].steady;
        if (differing)
            slots[slot].steady = (uint8_t)((differing & -differing) - 1);
        changed |= differing;
    }
    return changed;
}

// Ops in one granule are in one line. Its size is the steady part of their slot.
struct granule {
    uint64_t start;
    uint8_t slot;
    bool holds_op;
};

static struct granule granule_of(struct block *block, const struct op *op, uint64_t mask) {
    uint64_t base = op->slot ? block_low_bits(block)[op->slot].value & mask : block->number;
    uint64_t place = base + op->offset;
    return (struct granule){place & ~mask, op->slot, (place & mask) + op->size <= mask + 1};
}

static bool is_same(struct granule a, struct granule b) {
    return a.holds_op && b.holds_op && a.slot == b.slot && a.start == b.start;
}

// A slot with one op gains nothing from bits above the op's size, and more might change.
static void choose_masks(struct block *block, uint8_t line_mask, uint8_t *masks) {
    uint8_t seen[STREAM_MAX_RECORD_WORDS] = {0};
    for (const struct op *op = block->ops; op < block->ops + block->op_count; op++) {
        if (!op->slot || op->follows)
            continue;
        uint8_t steady = block_low_bits(block)[op->slot].steady & line_mask;
        if (seen[op->slot])
            masks[op->slot] = steady;
        else if (number_is_power_of_two(op->size) &&
                 granule_of(block, op, steady & (op->size - 1U)).holds_op)
            masks[op->slot] = steady & (uint8_t)(op->size - 1);
        seen[op->slot] = true;
    }
    masks[0] = line_mask;
}

// How many other lines may be touched before a line, or its page, can be the oldest of its set.
// With a single set, both halves of a split would count, and so would the prefetches of each.
static unsigned most_others(const struct machine *machine) {
    const struct machine_cache *l1d = &machine->caches[LEVEL_L1D];
    const struct machine_tlb *dtlb = &machine->tlbs[LEVEL_DTLB];
    unsigned in_cache = (machine_cache_ways(l1d) - 1) / (machine_cache_sets(l1d) == 1 ? 2 : 1);
    if (l1d->prefetch != PREFETCH_NONE)
        in_cache = machine_cache_sets(l1d) > 2 * PREFETCH_DEPTH ? in_cache / 3 : 0;
    unsigned in_tlb =
        (machine_tlb_ways(dtlb) - 1) / (machine_tlb_ways(dtlb) == dtlb->entries ? 2 : 1);
    unsigned most = in_cache < in_tlb ? in_cache : in_tlb;
    return most < MOST_OTHERS ? most : MOST_OTHERS;
}

// Whether an op that will hit can be simulated early, before fetches and other lines' accesses.
static bool can_reorder(const struct front_end *front) {
    const struct machine *machine = &front->machine;
    struct level_form l1d = level_form_of(machine, LEVEL_L1D);
    return front->layout.predicts[SIDE_DATA] && !front->layout.direct && l1d.queued &&
           machine->caches[LEVEL_L1D].policy == POLICY_LRU &&
           machine->tlbs[LEVEL_DTLB].policy == POLICY_LRU && !machine->unified &&
           !machine->zero_page;
}

struct merger {
    struct block *block;
    struct merged_op *merged;
    unsigned most_others, line_bytes;
    bool reorders, why;
    bool mixes_pages; // so both halves of a split may fall in one set of the TLB
    struct granule granules[BLOCK_MAX_OPS];
};

// Under --why, each instruction's addresses must come in their order, for its strides.
static bool would_overtake_itself(const struct merger *merger, unsigned leader, unsigned member) {
    const struct op *ops = merger->block->ops;
    for (unsigned i = leader + 1; merger->why && i < member; i++)
        if (ops[i].tally == ops[member].tally && ops[i].origin == ops[member].origin &&
            !is_same(merger->granules[i], merger->granules[leader]))
            return true;
    return false;
}

// Where the leader's members end: at the op that gives the line its true age again, if any must.
static unsigned end_of_members(const struct merger *merger, unsigned leader) {
    const struct granule *granules = merger->granules;
    struct granule others[MOST_OTHERS];
    unsigned end = leader + 1, other_count = 0;
    bool in_a_row = true;
    for (unsigned i = leader + 1, last = leader; i < merger->block->op_count; i++) {
        const struct op *op = &merger->block->ops[i];
        if (op->origin >= ORIGIN_FETCH && merger->reorders)
            continue;
        if (is_same(granules[i], granules[leader])) {
            if (would_overtake_itself(merger, leader, i) || i - last > MOST_MERGED_DISTANCE)
                break;
            last = i;
            end = !other_count ? i + 1 : in_a_row ? end : i;
            in_a_row = true;
            continue;
        }
        in_a_row = false;
        unsigned known = 0;
        while (known < other_count && !is_same(others[known], granules[i]))
            known++;
        if (known == merger->most_others || op->size > merger->line_bytes ||
            (merger->mixes_pages && !granules[i].holds_op))
            break;
        others[known] = granules[i];
        other_count += known == other_count;
    }
    return end;
}

static void add_member(const struct merger *merger, unsigned leader, unsigned last,
                       unsigned member) {
    merger->block->ops[last].next_merged = (member - last) & MOST_MERGED_DISTANCE;
    merger->merged[member].leads = false;
    merger->merged[leader].stores |= merger->block->ops[member].origin == ORIGIN_WRITE;
}

// If the store is a predicted hit, so is the load, and it would leave no trace of its own.
static bool is_read_modify_write(const struct op *op, const struct op *end) {
    return op + 1 < end && op[0].origin == ORIGIN_READ && op[1].origin == ORIGIN_WRITE &&
           op[1].follows && op[0].slot == op[1].slot && op[0].offset == op[1].offset &&
           op[0].size == op[1].size;
}

static void find_members(const struct merger *merger, unsigned leader) {
    const struct block *block = merger->block;
    if (!merger->granules[leader].holds_op) {
        if (is_read_modify_write(&block->ops[leader], block->ops + block->op_count))
            add_member(merger, leader, leader, leader + 1);
        return;
    }
    for (unsigned i = leader + 1, last = leader, end = end_of_members(merger, leader); i < end;
         i++) {
        if (is_same(merger->granules[i], merger->granules[leader])) {
            add_member(merger, leader, last, i);
            last = i;
        }
    }
}

void merge_ops(const struct front_end *front, struct block *block, struct merged_ops *merged) {
    struct merger merger;
    merger.block = block;
    merger.why = front->why;
    merger.mixes_pages = front->layout.huge_mask;
    merger.merged = merged->ops;
    merger.reorders = can_reorder(front);
    merger.most_others = merger.reorders ? most_others(&front->machine) : 0;
    merger.line_bytes = 1U << front->layout.first_shift[SIDE_DATA];
    uint64_t fetch_mask = (1U << front->layout.first_shift[SIDE_FETCH]) - 1;
    memset(merged->masks, 0, sizeof merged->masks);
    choose_masks(block, (merger.line_bytes - 1) & LINE_MASK, merged->masks);
    for (unsigned i = 0; i < block->op_count; i++) {
        struct op *op = &block->ops[i];
        op->next_merged = 0;
        uint64_t mask = op->origin == ORIGIN_FETCH ? fetch_mask : merged->masks[op->slot];
        merger.granules[i] = granule_of(block, op, mask);
        merged->ops[i] =
            (struct merged_op){true, op->origin == ORIGIN_WRITE, merger.granules[i].holds_op};
        merger.granules[i].holds_op &= op->origin < ORIGIN_FETCH;
    }
    for (unsigned i = 0; i < block->op_count; i++)
        if (merged->ops[i].leads)
            find_members(&merger, i);
}

struct merged_uses merge_uses(const struct op *leader) {
    struct merged_uses uses = {.lowest = leader};
    for (const struct op *op = leader; op; op = merge_next(op))
        uses.lowest = (int64_t)(op->offset - uses.lowest->offset) < 0 ? op : uses.lowest;
    for (const struct op *op = leader; op; op = merge_next(op))
        uses.bytes[op->origin] |= UINT64_MAX >> (64 - op->size)
                                                    << (op->offset - uses.lowest->offset);
    return uses;
}

bool merge_is_last_of_instruction(const struct op *op) {
    for (const struct op *later = op; (later = merge_next(later));)
        if (later->tally == op->tally && later->origin == op->origin)
            return false;
    return true;
}
