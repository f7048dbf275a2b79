#include "trace/translate/sync_points.h"

// All in instructions.
enum {
    SHORT_PATH = 12,
    MAX_PATH = 48,
    MAX_VISITS = 64,
    TEST_DISTANCE = 6,    // from a load to the branch that depends on it
    PEELED_DISTANCE = 10, // from a copy of a loop's first test to the loop
    TICKET_DISTANCE = 16,
    USE_DISTANCE = 4, // from a call to the use of its result
};

// One to try again, and one to sleep or yield.
static const unsigned most_calls = 2;

// In bytes, between the fields of one lock or barrier.
static const uint64_t object_size = 64;

struct path_step {
    struct instruction instruction;
    uint64_t return_address; // if the path has entered a function, or 0
    bool opaque_call;        // the path goes on after it
};

struct loop_search {
    struct code_reader *reader;
    unsigned length, most_length, visits;
    bool cut;            // a path went on beyond that length
    bool works;          // it starts in a loop that does work, whatever lies around that
    unsigned calls;      // on the path, that are not entered
    unsigned loop_start; // once it has succeeded
    struct path_step path[MAX_PATH];
};

static bool is_any_call(const struct instruction *instruction) {
    return instruction->flow == FLOW_CALL || instruction->flow == FLOW_CALL_INDIRECT;
}

static bool moves_stack(const struct instruction *instruction) {
    return instruction->written & gpr_bit(STACK_POINTER);
}

static bool loads_scalar(const struct instruction *instruction) {
    const struct operand *operand = &instruction->operands[0];
    return instruction->operand_count == 1 && operand->reads && operand->size <= 8 &&
           !operand_is_thread_local(operand) && instruction->flow == FLOW_NEXT &&
           instruction->shape == SHAPE_PLAIN && !moves_stack(instruction);
}

// Whether it stores to anything but its own frame, as unoptimised code does.
static bool changes_memory(const struct instruction *instruction) {
    return instruction_stores(instruction) && !instruction->atomic && !moves_stack(instruction) &&
           !(instruction->operand_count == 1 && operand_is_in_frame(&instruction->operands[0]));
}

// A set of *places* has a bit for each register, then for each slot of the frame, then for the
// flags.
static const uint64_t flags_place = 1ull << 63;

static uint64_t frame_slot(const struct operand *operand) {
    return operand_is_in_frame(operand)
               ? 1ull << (NO_GPR + operand->displacement / 4 % (63 - NO_GPR))
               : 0;
}

static uint64_t places_read(const struct instruction *instruction) {
    const struct operand *operand = &instruction->operands[0];
    return instruction->read | (operand->reads ? frame_slot(operand) : 0) |
           (instruction->tests_flags ? flags_place : 0);
}

static uint64_t places_written(const struct instruction *instruction, bool opaque_call) {
    const struct operand *operand = &instruction->operands[0];
    if (opaque_call || instruction->flow == FLOW_SYSCALL)
        return opaque_call ? CALLER_SAVED : instruction->written | gpr_bit(RESULT_REGISTER);
    if (moves_stack(instruction))
        return 0;
    return instruction->written | (operand->writes ? frame_slot(operand) : 0) |
           (instruction->sets_flags ? flags_place : 0);
}

// The places that depend on `sources` once the instruction has run.
static uint64_t propagate(const struct instruction *instruction, bool opaque_call,
                          uint64_t sources) {
    uint64_t written = places_written(instruction, opaque_call);
    return !opaque_call && places_read(instruction) & sources ? sources | written
                                                              : sources & ~written;
}

static uint64_t varying_after(const struct path_step *step, uint64_t varying) {
    return propagate(&step->instruction, step->opaque_call, varying);
}

// Whether its result decides a branch that follows closely.
static bool is_tested_soon(const struct instruction *instruction, struct code_reader *reader) {
    uint64_t result =
        is_any_call(instruction) ? gpr_bit(RESULT_REGISTER) : places_written(instruction, false);
    for (unsigned i = 0; i < TEST_DISTANCE && result; i++) {
        instruction = reader->fetch(reader, instruction_end(instruction));
        if (!instruction || instruction->flow != FLOW_NEXT)
            return instruction && instruction->flow == FLOW_BRANCH &&
                   result & places_read(instruction);
        if (changes_memory(instruction))
            return false;
        result = propagate(instruction, false, result);
    }
    return false;
}

// The places whose values depend on those of the round before, as a counter's does.
static uint64_t varying_places(const struct path_step *first, const struct path_step *end) {
    uint64_t varying = 0;
    for (const struct path_step *step = first; step < end; step++)
        varying |= places_written(&step->instruction, step->opaque_call);
    for (unsigned round = 0; round < 3; round++) {
        for (const struct path_step *step = first; step < end; step++)
            varying = varying_after(step, varying);
    }
    return varying;
}

// Whether a value that varies reaches memory or a function. Counting the rounds is not work.
static bool does_work(const struct path_step *step, uint64_t varying) {
    const struct instruction *instruction = &step->instruction;
    const struct operand *operand = &instruction->operands[0];
    if (is_any_call(instruction))
        return varying & ARGUMENT_REGISTERS;
    if (!instruction->operand_count || moves_stack(instruction))
        return false;
    return varying & (gpr_bit(operand->base) | gpr_bit(operand->index) | frame_slot(operand));
}

static bool is_spin_loop(const struct path_step *first, const struct path_step *end) {
    uint64_t varying = varying_places(first, end);
    bool loads = false, branches = false, pauses = false, works = false;
    for (const struct path_step *step = first; step < end; step++) {
        loads |= loads_scalar(&step->instruction);
        branches |= step->instruction.flow == FLOW_BRANCH;
        pauses |= step->instruction.pauses;
        works |= does_work(step, varying);
        varying = varying_after(step, varying);
    }
    return loads && branches && (pauses || !works);
}

// A store-exclusive that fails is tried again at once, so no load before that loop is its test.
static bool may_be_peeled(const struct path_step *first, const struct path_step *end) {
    for (const struct path_step *step = first; step < end; step++) {
        if (step->instruction.atomic && !step->instruction.operands[0].reads)
            return false;
    }
    return true;
}

static bool search_from(struct loop_search *search, uint64_t address, uint64_t return_address);

// Only the function whose call the search started at is entered.
static bool search_past_call(struct loop_search *search, struct path_step *step) {
    const struct instruction *call = &step->instruction, *first = &search->path[0].instruction;
    if (first->flow == FLOW_CALL && call->flow == FLOW_CALL && call->target == first->target &&
        !step->return_address)
        return search_from(search, call->target, instruction_end(call));
    if (search->calls == most_calls)
        return false;
    step->opaque_call = true;
    search->calls++;
    bool found = search_from(search, instruction_end(call), step->return_address);
    search->calls--;
    return found;
}

static bool search_successors(struct loop_search *search, struct path_step *step) {
    const struct instruction *instruction = &step->instruction;
    uint64_t next = instruction_end(instruction), caller = step->return_address;
    switch (instruction->flow) {
    case FLOW_NEXT:
    case FLOW_SYSCALL:
        return search_from(search, next, caller);
    case FLOW_JUMP:
        return search_from(search, instruction->target, caller);
    case FLOW_BRANCH: { // inner loops first
        bool backward = instruction->target < next;
        return search_from(search, backward ? instruction->target : next, caller) ||
               search_from(search, backward ? next : instruction->target, caller);
    }
    case FLOW_CALL:
    case FLOW_CALL_INDIRECT:
        return search_past_call(search, step);
    case FLOW_RETURN:
        return caller && search_from(search, caller, 0);
    default:
        return false;
    }
}

// Depth first, along paths that change no memory.
static bool search_from(struct loop_search *search, uint64_t address, uint64_t return_address) {
    for (unsigned i = 0; i < search->length; i++) {
        const struct path_step *step = &search->path[i];
        if (step->instruction.address == address && step->return_address == return_address) {
            search->loop_start = i;
            const struct path_step *end = search->path + search->length;
            if ((!i || (i <= PEELED_DISTANCE && may_be_peeled(step, end))) &&
                is_spin_loop(step, end))
                return true;
            search->works |= i == 0;
            return false;
        }
    }
    search->cut |= search->length == search->most_length;
    if (search->works || search->length == search->most_length || search->visits++ >= MAX_VISITS)
        return false;
    const struct instruction *instruction = search->reader->fetch(search->reader, address);
    if (!instruction || changes_memory(instruction))
        return false;
    struct path_step *step = &search->path[search->length++];
    *step = (struct path_step){*instruction, return_address, false};
    if (search_successors(search, step))
        return true;
    search->length--;
    return false;
}

static bool search_within(struct loop_search *search, uint64_t address, unsigned most_length) {
    search->most_length = most_length;
    search->length = search->visits = search->calls = 0;
    search->cut = search->works = false;
    return search_from(search, address, 0);
}

// Short paths come first, since the loop's exit may be taken first and use up the visits.
static bool find_spin_loop(struct loop_search *search, const struct instruction *instruction,
                           struct code_reader *reader) {
    search->reader = reader;
    return is_tested_soon(instruction, reader) &&
           (search_within(search, instruction->address, SHORT_PATH) ||
            (search->cut && !search->works &&
             search_within(search, instruction->address, MAX_PATH)));
}

// As in `while (!try_pop(queue))`, where the callee alone shows no loop.
static void note_callee_loads(const struct instruction *call, struct code_reader *reader,
                              struct map *spin_loads) {
    struct loop_search search;
    if (!find_spin_loop(&search, call, reader))
        return;
    for (unsigned i = search.loop_start; i < search.length; i++) {
        const struct instruction *instruction = &search.path[i].instruction;
        if (search.path[i].return_address && search.path[search.loop_start].return_address == 0 &&
            loads_scalar(instruction) && !operand_is_in_frame(&instruction->operands[0]))
            map_set(spin_loads, instruction->address, true);
    }
}

// Where a call drew the ticket, its operand is unknown, and NULL.
static bool may_be_beside(const struct operand *ticket, const struct operand *operand) {
    if (!ticket)
        return !operand_is_in_frame(operand);
    return operand->base == ticket->base &&
           operand->displacement - ticket->displacement + object_size < 2 * object_size;
}

// A thread that has drawn a ticket reads which one is being served, and waits only if it must. The
// C library's barrier works so.
static void note_ticket_loads(const struct operand *ticket, uint64_t address, unsigned distance,
                              struct code_reader *reader, struct map *spin_loads) {
    while (distance++ < TICKET_DISTANCE) {
        const struct instruction *fetched = reader->fetch(reader, address);
        if (!fetched || fetched->flow > FLOW_BRANCH ||
            (ticket && fetched->written & gpr_bit(ticket->base)))
            return;
        const struct instruction next = *fetched;
        const struct operand *operand = &next.operands[0];
        if (loads_scalar(&next) && !operand->writes && may_be_beside(ticket, operand) &&
            is_tested_soon(&next, reader))
            map_set(spin_loads, address, true);
        if (next.flow == FLOW_BRANCH && next.target > address)
            note_ticket_loads(ticket, next.target, distance, reader, spin_loads);
        address = next.flow == FLOW_JUMP ? next.target : instruction_end(&next);
    }
}

static bool uses_result(uint64_t address, struct code_reader *reader) {
    for (unsigned i = 0; i < USE_DISTANCE; i++) {
        const struct instruction *next = reader->fetch(reader, address);
        if (!next || next->flow > FLOW_BRANCH)
            return false;
        if ((next->read | next->written) & gpr_bit(RESULT_REGISTER))
            return next->read & gpr_bit(RESULT_REGISTER);
        address = instruction_end(next);
    }
    return false;
}

static void note_loads_of_call(const struct instruction *call, struct code_reader *reader,
                               struct map *spin_loads) {
    struct instruction atomic;
    if (!atomic_as_one(call, reader, &atomic))
        note_callee_loads(call, reader, spin_loads);
    else if (atomic.fetches_and_adds && uses_result(instruction_end(call), reader))
        note_ticket_loads(NULL, instruction_end(call), 0, reader, spin_loads);
}

// The program's code, with one atomic instruction in the place of those that it stands for.
struct atomic_reader {
    struct code_reader reader;
    struct code_reader *code;
    struct instruction atomic;
};

static const struct instruction *fetch_with_atomic(struct code_reader *reader, uint64_t address) {
    struct atomic_reader *with = (struct atomic_reader *)reader;
    return address == with->atomic.address ? &with->atomic : with->code->fetch(with->code, address);
}

// A loop that also loads may be an update that succeeds each time. Unoptimised code loads from its
// frame in any case, but only the atomic's address and what it has just stored there.
static bool may_update(const struct path_step *atomic, const struct path_step *end) {
    uint64_t loaded = 0, stored = 0;
    for (const struct path_step *step = atomic + 1; step < end; step++) {
        const struct instruction *instruction = &step->instruction;
        const struct operand *operand = &instruction->operands[0];
        if (loads_scalar(instruction) && !operand_is_in_frame(operand))
            return true;
        loaded |= loads_scalar(instruction) ? frame_slot(operand) & ~stored : 0;
        loaded = varying_after(step, loaded);
        stored |= operand->writes ? frame_slot(operand) : 0;
    }
    const struct operand *lock = &atomic->instruction.operands[0];
    return loaded & atomic->instruction.read & ~(gpr_bit(lock->base) | gpr_bit(lock->index));
}

static bool retries_lock(const struct instruction *part, struct code_reader *reader) {
    struct atomic_reader with = {{fetch_with_atomic}, .code = reader};
    if (!atomic_as_one(part, reader, &with.atomic))
        with.atomic = *part;
    struct loop_search search;
    return with.atomic.atomic && !with.atomic.fetches_and_adds &&
           find_spin_loop(&search, &with.atomic, &with.reader) && !search.loop_start &&
           !(places_read(&with.atomic) &
             varying_places(search.path, search.path + search.length)) &&
           !may_update(search.path, search.path + search.length);
}

bool call_retries_lock(const struct instruction *call, struct code_reader *reader) {
    return call->flow == FLOW_CALL && retries_lock(call, reader);
}

static enum sync_kind kind_of_atomic(const struct instruction *atomic, struct code_reader *reader,
                                     struct map *spin_loads) {
    if (!atomic_acquires(atomic, reader))
        return SYNC_NONE;
    if (atomic->fetches_and_adds)
        note_ticket_loads(&atomic->operands[0], instruction_end(atomic), 0, reader, spin_loads);
    return retries_lock(atomic, reader) ? SYNC_LOCK_RETRY : SYNC_ATOMIC;
}

enum sync_kind sync_kind_of(const struct instruction *instruction, struct code_reader *reader,
                            struct map *spin_loads) {
    if (instruction->flow == FLOW_SYSCALL)
        return SYNC_SYSTEM_CALL;
    if (instruction->atomic)
        return kind_of_atomic(instruction, reader, spin_loads);
    if (instruction->flow == FLOW_CALL)
        note_loads_of_call(instruction, reader, spin_loads);
    enum sync_kind marked = instruction_is_acquire(instruction) ? SYNC_ACQUIRE : SYNC_NONE;
    if (!loads_scalar(instruction) || instruction->operands[0].writes)
        return marked;
    struct loop_search search;
    return map_get(spin_loads, instruction->address) || find_spin_loop(&search, instruction, reader)
               ? SYNC_LOAD
               : marked;
}
