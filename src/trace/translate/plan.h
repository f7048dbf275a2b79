// A *block* is a path through the program's code that is translated as one. It may follow jumps and
// calls, go round small loops several times, and have an exit wherever a branch leaves the path.
// Its plan says which registers are recorded, and how every address follows from them.
#pragma once

#include "trace/follow/watch.h"
#include "trace/translate/sync_points.h"

enum {
    PLAN_MAX_INSTRUCTIONS = 64,
    PLAN_MAX_COUNTED_LOADS = 32,
};

// What a block's translation depends on, besides its instructions.
struct block_traits {
    uint64_t address;
    uint64_t bias;
    uint32_t module;
    struct probe probe;   // a record of the function's entry comes first
    bool watches_returns; // see x86_64/returns.h
    bool checked;         // it compares the program's code with what was translated
    bool marked;          // a record of the stack frame's change comes last
    bool waits;           // and the thread waits until that has been read
    bool counting;        // it only counts its loads: see countdown.h
    bool threaded;        // its space has a scheduler
    uint8_t sync;         // enum sync_kind, of its only instruction: see x86_64/timestamps.h
    uint8_t retry_call;   // counted from 1: the instruction that call_retries_lock, or 0
};

// The records that are ours, not the sink's. Each follows a word with its number.
struct mark {
    uint64_t sp, return_value;
};
struct timestamp {
    uint64_t time;
    uint64_t address; // before the instruction: its operand's, or a system call's first argument
    uint32_t value, argument; // of a system call: its number or result, and its second argument
};
enum {
    TIMESTAMP_WORDS = 1 + sizeof(struct timestamp) / 8,
    MARK_WORDS = 1 + sizeof(struct mark) / 8,
    PROBE_WORDS = 1 + sizeof(struct function_entry) / 8,
};

struct planned {
    struct instruction instruction;
    bool taken;           // the path follows its jump; if that is indirect, to `target` alone
    uint8_t new_slots[2]; // where each operand's registers are recorded, or 0 if they need not be
    uint8_t words;        // the record's length once it has run
    uint8_t access_count; // likewise, of the block
    uint8_t loads;        // likewise, of those that a counting block counts
    struct block_access place; // of its last operand
};

// The recorded part of `operand` is now the word in `slot` plus `delta`.
struct known_sum {
    struct operand operand;
    uint8_t slot;
    int64_t delta;
};

struct plan {
    struct block_traits traits;
    unsigned count, side_exits;
    bool has_return;
    gpr_set used;
    struct planned steps[PLAN_MAX_INSTRUCTIONS];
    struct block_access accesses[4 * PLAN_MAX_INSTRUCTIONS];
    struct known_sum known[STREAM_MAX_RECORD_WORDS];
    unsigned known_count;
};

void plan_start(struct plan *plan, const struct block_traits *traits);
// False if the instruction does not fit. `expected` is the target of an indirect jump that is
// taken.
bool plan_add(struct plan *plan, const struct instruction *instruction, bool taken,
              uint64_t expected);

static inline const struct planned *plan_last(const struct plan *plan) {
    return &plan->steps[plan->count - 1];
}

// The operand that a counting block counts, or NULL.
const struct operand *counted_load(const struct instruction *instruction);
// Whether it has loads that such a block cannot count.
bool has_uncounted_loads(const struct instruction *instruction);

// Unless it is only counted, an instruction that is not plain has a block to itself, whose record
// holds its run-time values.
static inline bool plan_is_special(const struct plan *plan) {
    return plan->steps[0].instruction.shape != SHAPE_PLAIN && !plan->traits.counting;
}

static inline bool planned_expects(const struct planned *step) {
    return step->taken && flow_is_indirect(step->instruction.flow);
}

static inline bool planned_has_side_exit(const struct planned *step) {
    return step->instruction.flow == FLOW_BRANCH || step->instruction.flow == FLOW_LOOP ||
           planned_expects(step);
}

// Where the path goes next, unless that is known only at run time.
static inline uint64_t planned_next(const struct planned *step) {
    return step->taken ? step->instruction.target : instruction_end(&step->instruction);
}

static inline bool plan_watches_returns(const struct plan *plan) {
    return plan->traits.watches_returns && plan->has_return;
}

static inline bool plan_is_loop(const struct plan *plan) {
    const struct planned *last = plan_last(plan);
    return last->taken && last->instruction.target == plan->traits.address;
}

// A block's records are numbered from `first_number`: one for each side exit, in order, and then
// one for its end, its mark, its probe and its two timestamps, as far as it has those.
static inline unsigned plan_mark_number(const struct plan *plan) {
    return plan->side_exits + 1;
}

// Its watched returns share one more.
static inline unsigned plan_return_number(const struct plan *plan) {
    return plan_mark_number(plan) + plan->traits.marked;
}

static inline unsigned plan_probe_number(const struct plan *plan) {
    return plan_return_number(plan) + plan_watches_returns(plan);
}

static inline unsigned plan_timestamp_number(const struct plan *plan) {
    return plan_probe_number(plan) + probe_is_set(plan->traits.probe);
}

static inline unsigned plan_number_count(const struct plan *plan) {
    return plan_timestamp_number(plan) + (plan->traits.sync ? 2 : 0);
}

struct description_room {
    struct block_instruction instructions[PLAN_MAX_INSTRUCTIONS];
    uint8_t code[PLAN_MAX_INSTRUCTIONS * INSTRUCTION_MAX_LENGTH];
};

// The first `count` instructions, for the sink.
struct stream_block plan_describe(const struct plan *plan, unsigned count, bool with_code,
                                  struct description_room *room);
