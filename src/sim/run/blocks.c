#include "sim/run/blocks.h"

#include "sim/memory/watch.h"
#include "sim/run/compiler.h"
#include "sim/run/hit.h"
#include "sim/run/path.h"
#include "sim/why/calls.h"

#include <string.h>

enum {
    INDEX_BITS = 15,
};

void blocks_start(struct sim *sim) {
    for (enum shortcut_kind kind = 0; sim->layout.plain && kind < SHORTCUT_KINDS; kind++)
        sim->shortcuts[kind] = sim->path->choose_shortcut(sim, kind);
    sim->blocks = memory_new(1, sizeof *sim->blocks);
    sim->blocks->compiler = compiler_new(sim);
}

static struct stream_site place_of(struct block *block, uint32_t instruction) {
    uint64_t address = block->address + (uint64_t)block_instructions(block)[instruction].distance;
    return (struct stream_site){address, address - block->bias, block->module};
}

void op_resolve(struct sim *sim, struct op *op) {
    if (!(op->tally & OP_UNRESOLVED))
        return;
    struct op *first = op - (op->tally >> INDEX_BITS) % (1 << INDEX_BITS);
    struct block *block = (struct block *)((char *)first - offsetof(struct block, ops));
    struct stream_site place = place_of(block, op->tally % (1 << INDEX_BITS));
    op->tally = sites_tally(sim->sites, sites_find(sim->sites, &place));
}

static bool is_usual(const struct stream_block *definition) {
    bool usual = definition->instruction_count &&
                 2 * definition->instruction_count + definition->access_count <= BLOCK_MAX_OPS;
    for (uint32_t i = 0; usual && i < definition->instruction_count; i++) {
        const struct block_instruction *instruction = &definition->instructions[i];
        int64_t distance = (int64_t)(instruction->address - definition->instructions[0].address);
        usual = distance == (int32_t)distance && instruction->length;
    }
    for (uint32_t i = 0; usual && i < definition->access_count; i++)
        usual = definition->accesses[i].kind <= ACCESS_STORE;
    return usual;
}

static struct block *unusual_block(const struct stream_block *definition) {
    struct block *block = memory_new(1, sizeof *block);
    block->unusual = memory_copy(definition, 1, sizeof *definition);
    block->unusual->instructions = memory_copy(
        definition->instructions, definition->instruction_count, sizeof *definition->instructions);
    block->unusual->accesses =
        memory_copy(definition->accesses, definition->access_count, sizeof *definition->accesses);
    return block;
}

struct builder {
    const struct layout *layout;
    uint32_t number, instruction;
    uint64_t fetched_line;
    struct run_counts counts;
    uint32_t l1i_sets, itlb_sets; // 1 where sets are no help
    uint32_t op_count, fetch_count;
    struct op ops[BLOCK_MAX_OPS];
    uint64_t fetches[BLOCK_MAX_OPS];
};

static void add_op(struct builder *builder, uint64_t offset, uint8_t slot, uint16_t size,
                   enum origin origin) {
    builder->ops[builder->op_count] = (struct op){
        .offset = slot ? offset : offset - builder->number,
        .tally = OP_UNRESOLVED | builder->op_count << INDEX_BITS | builder->instruction,
        .size = size,
        .slot = slot,
        .origin = origin & 3,
    };
    builder->op_count++;
}

// Whether the block's last fetch to fall in the same set as `address` was to the same line or page.
static bool is_latest_of_set(const struct builder *builder, uint64_t address, unsigned shift,
                             uint32_t sets) {
    uint32_t set = set_of_line(address >> shift, sets);
    for (uint32_t i = builder->fetch_count; i--;)
        if (set_of_line(builder->fetches[i] >> shift, sets) == set)
            return builder->fetches[i] >> shift == address >> shift;
    return false;
}

static void add_line_fetch(struct builder *builder, uint64_t address) {
    const struct layout *layout = builder->layout;
    if (is_latest_of_set(builder, address, layout->first_shift[SIDE_FETCH], builder->l1i_sets) &&
        is_latest_of_set(builder, address, layout->page_shift, builder->itlb_sets))
        return;
    builder->fetches[builder->fetch_count++] = address;
    add_op(builder, address, 0, 1, ORIGIN_FETCH);
}

// Leaves out the fetches that are sure to change nothing, which is most.
static void add_fetch(struct builder *builder, uint64_t address, uint32_t length) {
    unsigned shift = builder->layout->first_shift[SIDE_FETCH];
    uint32_t further_lines = further_pieces(address, length, shift);
    if (!builder->layout->merge_fetches || further_lines > 1) {
        add_op(builder, address, 0, (uint16_t)length, ORIGIN_FETCH);
        builder->fetch_count = 0;
    } else {
        if (address >> shift != builder->fetched_line)
            add_line_fetch(builder, address);
        if (further_lines)
            add_line_fetch(builder, address + length - 1);
    }
    builder->fetched_line = (address + length - 1) >> shift;
}

static void builder_init(struct builder *builder, const struct sim *sim, uint32_t number) {
    const struct machine_tlb *itlb = &sim->machine.tlbs[LEVEL_ITLB];
    bool by_set = sim->layout.merge_fetches_by_set;
    memset(builder, 0, offsetof(struct builder, ops));
    builder->layout = &sim->layout;
    builder->number = number;
    builder->fetched_line = NO_LINE;
    builder->l1i_sets = by_set ? machine_cache_sets(&sim->machine.caches[LEVEL_L1I]) : 1;
    builder->itlb_sets = by_set ? itlb->entries / machine_tlb_ways(itlb) : 1;
}

static struct block *usual_block(const struct sim *sim, const struct stream_block *definition) {
    struct builder builder;
    builder_init(&builder, sim, definition->number);
    struct compact_instruction instructions[BLOCK_MAX_OPS / 2];
    uint64_t address = definition->instructions[0].address;
    const struct block_access *access = definition->accesses;
    for (; builder.instruction < definition->instruction_count; builder.instruction++) {
        const struct block_instruction *given = &definition->instructions[builder.instruction];
        uint8_t stores = 0;
        add_fetch(&builder, given->address, given->length);
        for (unsigned n = 0; n < given->access_count; n++, access++) {
            stores = (uint8_t)(stores + (access->kind == ACCESS_STORE));
            add_op(&builder, access->offset, access->slot, access->size,
                   access->kind == ACCESS_STORE ? ORIGIN_WRITE : ORIGIN_READ);
            builder.ops[builder.op_count - 1].follows = n;
        }
        instructions[builder.instruction] =
            (struct compact_instruction){(int32_t)(given->address - address), given->length,
                                         given->access_count - stores, stores};
        struct run_counts counts = run_counts_of(&sim->layout, given->address, given->length,
                                                 given->access_count - stores, stores);
        run_counts_add(&builder.counts, &counts, 1);
    }

    size_t op_bytes = builder.op_count * sizeof *builder.ops;
    size_t instruction_bytes = definition->instruction_count * sizeof *instructions;
    size_t slot_bytes = definition->record_words * sizeof(struct low_bits);
    struct block *block =
        memory_resize(NULL, 1, sizeof *block + op_bytes + instruction_bytes + slot_bytes);
    *block = (struct block){
        .address = address,
        .bias = definition->bias,
        .module = definition->module,
        .op_count = (uint16_t)builder.op_count,
        .counts = {(uint16_t)builder.counts.instructions, (uint16_t)builder.counts.loads,
                   (uint16_t)builder.counts.stores, (uint16_t)builder.counts.further_lines,
                   (uint16_t)builder.counts.further_pages}};
    memcpy(block->ops, builder.ops, op_bytes);
    memcpy(block_instructions(block), instructions, instruction_bytes);
    return block;
}

void blocks_define(struct sim *sim, const struct stream_block *definition) {
    struct blocks *blocks = sim->blocks;
    blocks_forget(sim, definition->number);
    struct block *block =
        is_usual(definition) ? usual_block(sim, definition) : unusual_block(definition);
    block->number = definition->number;
    block->one_thread = definition->one_thread;
    block->record_words = (uint16_t)definition->record_words;
    *vector_reach(&blocks->by_number, block->number) = block;
    while (blocks->dispatch.count < blocks->by_number.count)
        vector_push(&blocks->dispatch, (struct dispatch){compiler_exit(blocks->compiler), 0});
    for (uint32_t i = 0; sim->why && i < block->op_count; i++) {
        op_resolve(sim, &block->ops[i]);
        why_reach_tally(sim->why, block->ops[i].tally);
    }
}

static struct run_counts counts_of(const struct sim *sim, struct block *block, uint32_t index) {
    const struct compact_instruction *instruction = &block_instructions(block)[index];
    return run_counts_of(&sim->layout, place_of(block, index).address, instruction->length,
                         instruction->loads, instruction->stores);
}

static void give_runs_to_sites(struct sim *sim, struct block *block) {
    for (uint32_t i = 0; block->runs && i < block->counts.instructions; i++) {
        struct stream_site place = place_of(block, i);
        struct run_counts counts = counts_of(sim, block, i);
        runs_add_to_site(sim, sites_find(sim->sites, &place), &counts, block->runs);
    }
}

// Each straight run of instructions counts at its first.
static void give_runs_to_stack(struct core *core, struct block *block, uint64_t runs) {
    struct sim *sim = core->sim;
    const struct compact_instruction *instructions = block_instructions(block);
    for (uint32_t i = 0; i < block->counts.instructions;) {
        struct stream_site place = place_of(block, i);
        struct run_counts sum = {0};
        do {
            struct run_counts counts = counts_of(sim, block, i++);
            run_counts_add(&sum, &counts, runs);
        } while (i < block->counts.instructions &&
                 instructions[i].distance ==
                     instructions[i - 1].distance + instructions[i - 1].length);
        calls_add_runs(core, sites_tally(sim->sites, sites_find(sim->sites, &place)), sum);
    }
}

static void settle_runs(struct core *core, struct block_numbers *unsettled) {
    struct blocks *blocks = core->sim->blocks;
    struct run_counts sum = {0};
    vector_each (number, &unsettled->all) {
        struct block *block = blocks->by_number.items[*number];
        uint64_t runs = blocks->dispatch.items[*number].runs;
        blocks->dispatch.items[*number] = (struct dispatch){compiler_exit(blocks->compiler), 0};
        const struct block_counts *each = &block->counts;
        run_counts_add(&sum,
                       &(struct run_counts){each->instructions, each->loads, each->stores,
                                            each->further_lines, each->further_pages},
                       runs);
        block->runs += core->tally_mask ? runs : 0;
        if (core->tally_mask && core->call_stack)
            give_runs_to_stack(core, block, runs);
    }
    unsettled->all.count = 0;
    runs_add_to_core(core, &sum);
}

void blocks_settle_shared(struct sim *sim) {
    if (sim->blocks->unsettled.all.count)
        settle_runs(sim->current, &sim->blocks->unsettled);
    if (sim->current && sim->relay)
        relay_settle(sim->current);
}

void blocks_settle(struct core *core) {
    blocks_settle_shared(core->sim);
    settle_runs(core, &core->unsettled);
}

void blocks_settle_all(struct sim *sim) {
    vector_each (process, &sim->processes)
        for (size_t i = 0; *process && i < (*process)->cores.count; i++)
            blocks_settle((*process)->cores.items[i]);
}

static void block_end(struct sim *sim, struct block *block) {
    give_runs_to_sites(sim, block);
    if (block->unusual) {
        free((void *)block->unusual->instructions);
        free((void *)block->unusual->accesses);
        free(block->unusual);
    }
    free(block);
}

void blocks_forget(struct sim *sim, uint32_t number) {
    struct blocks *blocks = sim->blocks;
    if (number >= blocks->by_number.count || !blocks->by_number.items[number])
        return;
    if (blocks->dispatch.items[number].runs)
        blocks_settle_all(sim);
    block_end(sim, blocks->by_number.items[number]);
    blocks->by_number.items[number] = NULL;
}

void blocks_end(struct sim *sim) {
    struct blocks *blocks = sim->blocks;
    compiler_delete(blocks->compiler);
    vector_free(&blocks->dispatch);
    vector_free(&blocks->unsettled.all);
    vector_each (block, &blocks->by_number)
        if (*block)
            block_end(sim, *block);
    vector_free(&blocks->by_number);
    free(blocks);
}

// An instruction hits a word once.
static void count_watch_hits(struct core *core, const struct op *op, const uint64_t *record) {
    uint64_t words = watch_touched(core, op_address(op, record), op->size);
    if (op->size > WATCH_WIDEST_ACCESS)
        watch_abandon(core, words);
    if (!words || op->size > WATCH_WIDEST_ACCESS)
        return;
    for (const struct op *later = op; later->follows; later--)
        words &= ~watch_touched(core, op_address(later - 1, record), later[-1].size);
    struct stream_site place = site_place(sites_of_tally(core->sim->sites, op->tally));
    watch_hit(core, words, &place);
}

uint64_t op_run_slowly(struct core *core, struct op *op, const uint64_t *record, uint64_t now) {
    struct sim *sim = core->sim;
    sim->clock = now;
    op_resolve(sim, op);
    uint64_t address = op_address(op, record);
    // An op that was merged into one that missed will find its hint.
    if (!core->why ||
        !follow_hint(core, address, op->size, op->origin, op->tally, ++sim->clock, true))
        run_unhinted(core, address, op->size, op->origin, op->tally);
    if (sim->watches && op->origin != ORIGIN_FETCH)
        count_watch_hits(core, op, record);
    return sim->clock;
}
