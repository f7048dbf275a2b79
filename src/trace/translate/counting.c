#include "trace/translate/counting.h"

#include "base/memory.h"
#include "trace/x86_64/load_timer.h"

// The countdown goes in steps of 4, so that its second byte is zero for the last 64 loads. An
// interval is the least one plus 4a + b, for two random bytes.
enum {
    STEP = 4,
    MEAN_JITTER = 5 * 255 / 2,
};
_Static_assert((LOAD_PERIOD_MAX + MEAN_JITTER + 1) * STEP <= UINT16_MAX, "only 16 bits are tested");
_Static_assert(2 * PLAN_MAX_COUNTED_LOADS * STEP <= 256, "a block could pass the sampled load");

#define RECORD(field) at_register(R11, (int32_t)offsetof(struct sample_record, field))

static struct place scaled(enum gpr index, uint8_t scale) {
    return at_sum(NO_GPR, index, scale);
}

static void put_second_byte(struct assembler *as) {
    PUT(as, 0x0f, 0xb6, 0xcd); // movzx ecx, ch
}

static void put_swap_bytes(struct assembler *as, enum gpr reg) {
    PUT(as, reg >= R8 ? 0x49 : 0x48, 0x0f, (uint8_t)(0xc8 | (reg & 7))); // bswap
}

uint32_t counting_entry(uint32_t offset) {
    return (offset + 7) / 8 * 8 + 8;
}

// Whether the block replaces the arithmetic flags before anything can test them.
static bool are_flags_dead(const struct plan *plan) {
    for (const struct planned *step = plan->steps; step <= plan_last(plan); step++) {
        const struct instruction *instruction = &step->instruction;
        bool goes_on = instruction->flow == FLOW_NEXT || instruction->flow == FLOW_JUMP ||
                       instruction->flow == FLOW_CALL;
        if (!goes_on || instruction->tests_flags || instruction->pushes_flags)
            return false;
        if (instruction->replaces_flags)
            return !plan->traits.checked; // other code may have taken its place
    }
    return false;
}

// Both doors lie in aligned words, so that each can be redirected by one store.
void put_counting_entry(struct assembler *as, const struct plan *plan, uint32_t sampling_copy) {
    put_padding(as, -as->at % 8);
    uint32_t borrowing = as->at;
    as->now.borrowed = RCX;
    as->now.holder = R10;
    put_give_back(as);
    uint32_t sampling_door = as->at;
    put_jump(as, sampling_copy);
    if (are_flags_dead(plan)) {
        PUT(as, 0x41, 0x81, 0xfb, 0, 1, 0, 0);                  // cmp r11d, 256
        PUT(as, 0x72, (uint8_t)(sampling_door - (as->at + 2))); // jb
    } else {
        put_near_jump_if_low_r11(as, borrowing);
        put_give_back(as);
    }
}

void put_sampling_entry(struct assembler *as, uint32_t entry) {
    uint32_t nearly_due = put_near_jump_if_low_r11(as, 0);
    struct whereabouts testing = as->now;
    put_give_back(as);
    put_jump(as, entry);
    land_near(as, nearly_due);
    as->now = testing;
    put_give_back(as);
}

void put_countdown(struct assembler *as, struct tools tools, unsigned loads) {
    if (loads)
        put_operation(as, LEA, tools.cursor, at_register(tools.cursor, -STEP * (int32_t)loads));
}

// The test is predicted to fail, so the CPU goes on to make the load, and would fetch its line
// before it is timed. Only on that wrong path is the countdown negative, and its sign then spoils
// the address.
static void put_speculation_guard(struct assembler *as, struct tools tools,
                                  const struct operand *load) {
    enum gpr reg = load->base != NO_GPR ? load->base : load->index;
    if (reg == NO_GPR || load->narrow) {
        PUT(as, 0x0f, 0xae, 0xe8); // lfence
        return;
    }
    put_move(as, tools.scratch, tools.cursor);
    put_swap_bytes(as, tools.scratch);
    put_operation(as, LEA_32, tools.scratch, at_register(tools.scratch, 0));
    put_swap_bytes(as, tools.scratch);
    put_operation(as, LEA, reg, at_sum(reg, tools.scratch, 1));
}

uint32_t put_sample_test(struct assembler *as, struct tools tools, const struct operand *load) {
    put_borrow(as, RCX, tools.scratch);
    put_move(as, RCX, tools.cursor);
    uint32_t due = put_near_jump_if_no_rcx(as, 0), not_due = put_near_jump(as, 0);
    land_near(as, due);
    uint32_t label = put_jump(as, 0);
    land_near(as, not_due);
    put_give_back(as);
    put_countdown(as, tools, 1);
    put_speculation_guard(as, tools, load);
    return label;
}

// It goes back to just after the test's jump.
void put_sample_call(struct assembler *as, const struct routines *routines, struct tools tools,
                     const struct operand *load) {
    as->now.borrowed = RCX;
    as->now.holder = (uint8_t)tools.scratch;
    put_give_back(as);
    put_operand(as, LEA, tools.scratch, load, 0);
    put_operation(as, STORE, tools.scratch, in_cache(CONTROL(first_byte)));
    put_operation(as, LEA, tools.scratch, at_register(tools.scratch, load->size - 1));
    put_operation(as, STORE, tools.scratch, in_cache(CONTROL(last_byte)));
    put_return_tools(as, tools);
    put_constant(as, R10, as->now.pc);
    enum {
        LEA_LENGTH = 7
    };
    put_operation(as, LEA, R11, in_cache(as->at + LEA_LENGTH + JUMP_LENGTH));
    put_jump(as, routines->sample);
    put_take_tools(as, tools);
    put_borrow(as, RCX, tools.scratch);
}

void put_room_test(struct assembler *as, const struct routines *routines) {
    put_park(as, RCX);
    struct whereabouts testing = as->now;
    put_operation(as, LOAD_BYTE, RCX, in_cache(CONTROL(cursor) + 1));
    uint32_t ended = put_near_jump_if_no_rcx(as, 0), room = put_near_jump(as, 0);
    land_near(as, ended);
    put_unpark(as, RCX);
    if (as->now.pc_place == PC_CONSTANT)
        put_constant(as, R10, as->now.pc);
    put_operation(as, LOAD, R11, in_cache(CONTROL(cursor)));
    put_jump(as, routines->next_chunk);
    land_near(as, room);
    as->now = testing;
    put_unpark(as, RCX);
}

// From a linear congruential generator's top two bytes. Its multiplier is 9 * 9 * 9 * 5.
static void put_next_interval(struct assembler *as) {
    put_park(as, RCX);
    put_operation(as, LOAD_32, RCX, in_cache(CONTROL(random)));
    for (int i = 0; i < 3; i++)
        put_operation(as, LEA_32, RCX, at_sum(RCX, RCX, 8));
    put_operation(as, LEA_32, RCX, (struct place){RCX, RCX, 4, 0x3c6ef35f});
    put_operation(as, STORE_32, RCX, in_cache(CONTROL(random)));
    PUT(as, 0x0f, 0xc9);             // bswap ecx
    PUT(as, 0x44, 0x0f, 0xb6, 0xd9); // movzx r11d, cl
    put_second_byte(as);
    put_operation(as, LEA_32, R11, at_sum(RCX, R11, 4));
    put_operation(as, LOAD_16, RCX, in_cache(CONTROL(sampling.least_interval)));
    put_operation(as, LEA_32, R11, at_sum(RCX, R11, 1));
    put_operation(as, LEA_32, R11, scaled(R11, STEP));
    put_operation(as, STORE, R11, in_cache(CONTROL(countdown)));
    put_unpark(as, RCX);
}

static void put_sample_record(struct assembler *as) {
    put_operation(as, LOAD, R11, in_cache(CONTROL(cursor)));
    put_store_constant(as, RECORD(header), (int32_t)SAMPLE_RECORD);
    put_operation(as, STORE, R10, RECORD(pc));
    put_operation(as, STORE, RSI, RECORD(address));
    struct place reading = RECORD(clock);
    for (int i = 0; i < CLOCK_READINGS; i++, reading.displacement += 4)
        put_operation(as, STORE_32, load_timer_results[i], reading);
    put_operation(as, LOAD_32, RCX, in_cache(CONTROL(sampling)));
    put_operation(as, STORE_32, RCX, RECORD(state));
    PUT(as, 0x0f, 0xb7, 0xc9); // movzx ecx, cx, which clears after_pause
    put_operation(as, STORE_32, RCX, in_cache(CONTROL(sampling)));
    put_commit(as, R11, SAMPLE_WORDS);
}

// The next interval comes first. So if the timing is given up, at a chunk's end or a signal, the
// program goes on from the load and is not sampled there again.
uint32_t put_sample_routine(struct assembler *as, const struct routines *routines) {
    static const enum gpr used[] = {RAX, RCX, RDX, RSI, RDI, R8, R9, R12, R13, R14, R15};
    uint32_t entry = as->at;
    expect_pc_in_r10(as, 0);
    put_operation(as, STORE, R11, in_cache(CONTROL(sample_return)));
    put_next_interval(as);
    put_room_test(as, routines);
    for (size_t i = 0; i < COUNT_OF(used); i++)
        put_park(as, used[i]);
    put_operation(as, LOAD, RSI, in_cache(CONTROL(first_byte)));
    put_operation(as, LOAD, RDI, in_cache(CONTROL(last_byte)));
    uint32_t aligned = put_near_jump(as, 0);
    put_padding(as, -as->at % 64);
    land_near(as, aligned);
    as->now.timing = true;
    put_raw(as, load_timer_start, (size_t)(load_timer_end - load_timer_start));
    as->now.timing = false;
    put_sample_record(as);
    for (size_t i = 0; i < COUNT_OF(used); i++)
        put_unpark(as, used[i]);
    put_operation(as, LOAD, R11, in_cache(CONTROL(countdown)));
    put_jump_through(as, in_cache(CONTROL(sample_return)));
    return entry;
}

// Leaves the place of `region_stacks` for the stack pointer plus `offset` at r11 + rcx.
static void put_region_stack(struct assembler *as, int32_t offset) {
    put_operation(as, LEA_32, RCX, at_register(RSP, offset));
    put_operation(as, LEA_32, RCX, scaled(RCX, 8));
    put_operation(as, LEA_32, RCX, scaled(RCX, 4));
    put_second_byte(as);
    put_operation(as, LEA, R11, in_cache(CONTROL(region_stacks)));
}

void counting_note_region(struct control *control, uint64_t sp) {
    control->region_stacks[(uint8_t)(sp / 8)] = true;
}

void put_region_entry(struct assembler *as) {
    put_park(as, RCX);
    put_region_stack(as, 0);
    PUT(as, 0x41, 0xc6, 0x04, 0x0b, 1); // mov byte [r11 + rcx], 1
    put_unpark(as, RCX);
}

uint32_t put_region_test(struct assembler *as) {
    put_region_stack(as, -8);
    put_operation(as, LOAD_BYTE, RCX, at_sum(R11, RCX, 1));
    return put_near_jump_if_no_rcx(as, 0);
}

void counting_set_period(struct control *control, uint32_t period) {
    if (counting_period(control->sampling) != period)
        control->sampling.least_interval = (uint16_t)(period - MEAN_JITTER);
}

uint32_t counting_period(struct sampling_state state) {
    return state.least_interval + (uint32_t)MEAN_JITTER;
}

void counting_start(struct control *control, uint32_t period, uint64_t seed) {
    counting_set_period(control, period);
    control->random = (uint32_t)seed;
    control->countdown = (seed >> 32) % period * STEP;
}
