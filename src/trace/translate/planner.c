#include "trace/translate/planner.h"

#include <string.h>

// Code beyond a branch may never run, so a block takes only a few chances. Going round a loop
// again is no such chance.
enum {
    MAX_GUESSES = 6
};

enum {
    RECENT_PLANS = 8,
    WINDOW = 512,
    KEPT_PAGE = 4096,
    KEPT_PAGES = 256,
    START_FILTER = 1 << 17,
};

// A page of a file's code, with enough of the next one for an instruction that crosses into it.
struct kept_page {
    const struct address_space *space; // NULL if it is empty
    uint64_t start;
    size_t length;
    uint8_t bytes[KEPT_PAGE + INSTRUCTION_MAX_LENGTH];
};

struct planner {
    struct decoder decoder;
    struct instruction decoded;
    bool shows_prefetches, shows_frames;
    // An exit is described when it is first taken, which is most often soon after translation.
    struct plan plans[RECENT_PLANS];
    const struct translated_block *planned[RECENT_PLANS]; // whose plans those are
    unsigned oldest;
    uint8_t maybe_starts[START_FILTER]; // a bit for the low part of each block's address
    struct kept_page pages[KEPT_PAGES]; // reading the program's memory is a slow system call
    struct map spin_loads;              // for sync_points.h
};

// The program's code around the place that is being read.
struct code_window {
    uint64_t start;
    size_t length;
    uint8_t bytes[WINDOW];
};

struct planner *planner_new(const struct trace_options *options) {
    struct planner *planner = memory_new(1, sizeof *planner);
    planner->shows_prefetches = options->code;
    planner->shows_frames = options->callers;
    return planner;
}

void planner_delete(struct planner *planner) {
    decoder_free(&planner->decoder);
    map_free(&planner->spin_loads);
    free(planner);
}

const struct instruction *planner_decode(struct planner *planner, uint64_t address,
                                         const uint8_t *bytes, size_t available) {
    if (!decoder_decode(&planner->decoder, &planner->decoded, address, bytes, available))
        return NULL;
    if (planner->shows_prefetches)
        instruction_show_prefetch(&planner->decoded);
    if (planner->shows_frames)
        instruction_show_frame(&planner->decoded);
    return &planner->decoded;
}

static struct plan *replace_oldest_plan(struct planner *planner, const struct block_traits *traits,
                                        const struct translated_block *block) {
    unsigned index = planner->oldest++ % RECENT_PLANS;
    planner->planned[index] = block;
    plan_start(&planner->plans[index], traits);
    return &planner->plans[index];
}

void planner_forget_code(struct planner *planner, const struct address_space *space) {
    for (size_t i = 0; i < KEPT_PAGES; i++) {
        if (planner->pages[i].space == space)
            planner->pages[i].space = NULL;
    }
}

static const struct instruction *fetch_from_file(struct planner *planner, struct thread *thread,
                                                 const struct code_range *code, uint64_t address) {
    struct kept_page *page = &planner->pages[address / KEPT_PAGE % KEPT_PAGES];
    size_t skipped = address % KEPT_PAGE;
    if (page->space != thread->space || page->start != address - skipped || !page->length) {
        page->space = thread->space;
        page->start = address - skipped;
        uint64_t rest = code->end - page->start;
        page->length = thread_read(thread, page->start, page->bytes,
                                   rest < sizeof page->bytes ? rest : sizeof page->bytes);
    }
    return skipped < page->length
               ? planner_decode(planner, address, page->bytes + skipped, page->length - skipped)
               : NULL;
}

static const struct instruction *fetch(struct planner *planner, struct thread *thread,
                                       const struct code_range *code, struct code_window *window,
                                       uint64_t address) {
    if (address < code->start || address >= code->end)
        return NULL;
    if (!code->changeable && code->module->kind == MODULE_FILE)
        return fetch_from_file(planner, thread, code, address);
    if (address < window->start ||
        address + INSTRUCTION_MAX_LENGTH > window->start + window->length) {
        uint64_t rest = code->end - address;
        window->start = address;
        window->length = thread_read(thread, address, window->bytes, rest < WINDOW ? rest : WINDOW);
    }
    size_t skipped = address - window->start;
    return planner_decode(planner, address, window->bytes + skipped, window->length - skipped);
}

struct range_reader {
    struct code_reader reader;
    struct planner *planner;
    struct thread *thread;
    const struct code_range *code;
    struct code_window *window;
    const struct map *blocks;
};

static const struct instruction *fetch_from_range(struct code_reader *reader, uint64_t address) {
    const struct range_reader *range = (struct range_reader *)reader;
    return fetch(range->planner, range->thread, range->code, range->window, address);
}

static bool stands_alone(const struct plan *plan, const struct instruction *instruction) {
    return (instruction->shape != SHAPE_PLAIN && !plan->traits.counting) ||
           instruction->flow == FLOW_SYSCALL || plan->traits.sync;
}

static bool is_likely_taken(const struct instruction *instruction) {
    return instruction->flow == FLOW_JUMP || instruction->flow == FLOW_CALL ||
           (instruction->flow == FLOW_BRANCH && instruction->target <= instruction->address);
}

static bool is_on_path(const struct plan *plan, uint64_t address) {
    for (unsigned i = 0; i < plan->count; i++) {
        if (plan->steps[i].instruction.address == address)
            return true;
    }
    return false;
}

// A loop's block starts at its head and holds whole rounds, so that it leads back to itself. A
// counting block holds one: prefetchers learn the stride of each instruction, which unrolling would
// multiply.
static bool has_room_for_a_round(const struct plan *plan, unsigned rounds) {
    unsigned slots = plan_last(plan)->words - 1u;
    return !plan->traits.counting && plan->count + plan->count / rounds <= PLAN_MAX_INSTRUCTIONS &&
           1 + slots + slots / rounds + 2 + MARK_WORDS <= STREAM_MAX_RECORD_WORDS;
}

static bool can_go_on(const struct plan *plan) {
    const struct planned *last = plan_last(plan);
    const struct instruction *instruction = &last->instruction;
    if ((instruction->flow > FLOW_CALL && !last->taken) || stands_alone(plan, instruction) ||
        instruction_ends_block(instruction))
        return false;
    // What is checked must be in one piece, and a store may change the very next instruction.
    return !(plan->traits.checked && (last->taken || instruction_stores(instruction)));
}

// As a stub in the procedure linkage table does.
static bool only_jumps_on(struct code_reader *reader, uint64_t address) {
    const struct instruction *first = reader->fetch(reader, address);
    for (int i = 0; i < STUB_INSTRUCTIONS && first && instruction_may_begin_stub(first); i++)
        first = reader->fetch(reader, instruction_end(first));
    return first && first->flow == FLOW_JUMP_INDIRECT;
}

// One that is there already is most likely where the thread's other paths lead too.
static bool starts_block(const struct range_reader *range, uint64_t address) {
    return range->planner->maybe_starts[address / 8 % START_FILTER] >> address % 8 & 1 &&
           map_get(range->blocks, address);
}

static bool guess_goes_on(const struct plan *plan, struct range_reader *range, unsigned *rounds) {
    const struct planned *last = plan_last(plan);
    const struct instruction *instruction = &last->instruction;
    if (plan_is_loop(plan))
        return has_room_for_a_round(plan, ++*rounds);
    if (*rounds)
        return true;
    if (last->taken && (instruction->flow == FLOW_BRANCH || is_on_path(plan, instruction->target)))
        return false;
    if (plan->side_exits >= MAX_GUESSES)
        return false;
    // Superblocks come seldom while loads are only counted, so these blocks have to be longer.
    if (plan->traits.counting)
        return true;
    // A copy of a function's start in each of its callers would add half to what is translated.
    return instruction->flow == FLOW_CALL ? only_jumps_on(&range->reader, instruction->target)
                                          : !starts_block(range, planned_next(last));
}

static bool superblock_goes_on(const struct plan *plan, const struct superblock *superblock) {
    return plan->count < superblock->count &&
           planned_next(plan_last(plan)) == superblock->addresses[plan->count];
}

// `advice` is where a superblock goes after it, or 0.
static bool is_taken(const struct instruction *instruction, uint64_t advice, bool marked) {
    if (flow_is_indirect(instruction->flow))
        return advice && !marked;
    return instruction->flow == FLOW_BRANCH && advice ? advice == instruction->target
                                                      : is_likely_taken(instruction);
}

static void follow_path(struct planner *planner, struct plan *plan, struct thread *thread,
                        const struct code_range *code, const struct map *blocks,
                        const struct superblock *superblock) {
    struct code_window window;
    window.start = window.length = 0;
    struct range_reader range = {{fetch_from_range}, planner, thread, code, &window, blocks};
    struct instruction copy;
    unsigned rounds = 0;
    bool wants_marks = watch_wants(thread->tracer, FRAME_RETURN);
    for (uint64_t address = plan->traits.address;; address = planned_next(plan_last(plan))) {
        const struct instruction *next = fetch(planner, thread, code, &window, address);
        if (!next || !instruction_is_translatable(next))
            return;
        enum sync_kind sync = SYNC_NONE;
        if (plan->traits.threaded) {
            copy = *next; // the search decodes others
            next = &copy;
            sync = sync_kind_of(next, &range.reader, &planner->spin_loads);
        }
        if (plan->count &&
            (sync || stands_alone(plan, next) || probe_is_set(probes_at(code, address))))
            return;
        plan->traits.sync = (uint8_t)sync;
        bool waits = next->flow == FLOW_RETURN && probes_wait_at(code, address);
        bool marked =
            next->flow == FLOW_RETURN && plan->traits.watches_returns
                ? waits
                : wants_marks && watch_wants(thread->tracer, instruction_frame_change(next));
        uint64_t advice = superblock ? superblock->addresses[plan->count + 1] : 0;
        if (!plan_add(plan, next, is_taken(next, advice, marked), advice))
            return;
        if (plan->traits.threaded && call_retries_lock(next, &range.reader))
            plan->traits.retry_call = (uint8_t)plan->count;
        if (marked) {
            plan->traits.marked = true;
            plan->traits.waits = waits;
            return;
        }
        if (!can_go_on(plan) || !(superblock ? superblock_goes_on(plan, superblock)
                                             : guess_goes_on(plan, &range, &rounds)))
            return;
    }
}

static struct translated_block *remember(const struct plan *plan) {
    size_t size = 0;
    for (unsigned i = 0; i < plan->count; i++)
        size +=
            plan->steps[i].instruction.length + planned_expects(&plan->steps[i]) * sizeof(uint64_t);
    // A whole instruction's worth of bytes can always be read, and so can a target.
    struct translated_block *block =
        memory_new(1, sizeof *block + size + INSTRUCTION_MAX_LENGTH + sizeof(uint64_t));
    block->traits = plan->traits;
    block->count = (uint8_t)plan->count;
    uint8_t *bytes = block->bytes;
    for (unsigned i = 0; i < plan->count; i++) {
        const struct planned *step = &plan->steps[i];
        bytes = mempcpy(bytes, step->instruction.bytes, step->instruction.length);
        if (planned_expects(step))
            bytes = mempcpy(bytes, &step->instruction.target, sizeof(uint64_t));
        block->taken |= (uint64_t)step->taken << i;
    }
    return block;
}

const struct plan *planner_choose(struct planner *planner, struct thread *thread, uint64_t address,
                                  const struct map *blocks, const struct superblock *superblock,
                                  struct translated_block **block) {
    const struct code_range *code = space_find_code(thread, address);
    if (!code)
        return NULL;
    struct block_traits traits = {address,
                                  code->bias,
                                  code->module->number,
                                  probes_at(code, address),
                                  .checked = code->changeable,
                                  .counting = thread->tracer->options->loads != NULL,
                                  .threaded = thread->space->scheduler != NULL};
    traits.watches_returns = !traits.counting && watch_wants(thread->tracer, FRAME_RETURN) &&
                             !watch_wants(thread->tracer, FRAME_CALL);
    struct plan *plan = replace_oldest_plan(planner, &traits, NULL);
    follow_path(planner, plan, thread, code, blocks, superblock);
    if (!plan->count)
        return NULL;
    *block = remember(plan);
    planner->maybe_starts[address / 8 % START_FILTER] |= (uint8_t)(1 << address % 8);
    for (unsigned i = 0; i < RECENT_PLANS; i++) {
        if (planner->planned[i] == *block) // one that has been freed
            planner->planned[i] = NULL;
    }
    planner->planned[plan - planner->plans] = *block;
    return plan;
}

const struct plan *planner_recall(struct planner *planner, const struct translated_block *block) {
    for (unsigned i = 0; i < RECENT_PLANS; i++) {
        if (planner->planned[i] == block)
            return &planner->plans[i];
    }
    struct plan *plan = replace_oldest_plan(planner, &block->traits, block);
    const uint8_t *bytes = block->bytes;
    for (uint64_t address = block->traits.address; plan->count < block->count;
         address = planned_next(plan_last(plan))) {
        const struct instruction *next =
            planner_decode(planner, address, bytes, INSTRUCTION_MAX_LENGTH);
        bytes += next->length;
        uint64_t expected;
        memcpy(&expected, bytes, sizeof expected);
        plan_add(plan, next, block->taken >> plan->count & 1, expected);
        bytes += planned_expects(plan_last(plan)) * sizeof expected;
    }
    return plan;
}
