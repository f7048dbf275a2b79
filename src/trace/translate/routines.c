#include "trace/translate/routines.h"

#include "trace/follow/bell.h"
#include "trace/translate/counting.h"

#include <linux/futex.h>
#include <sys/syscall.h>

void put_request(struct assembler *as, const struct routines *routines, uint32_t request) {
    if (as->now.pc_place == PC_CONSTANT)
        put_constant(as, R10, as->now.pc);
    put_constant(as, R11, request);
    put_jump(as, routines->request);
}

void put_save(struct assembler *as, const struct routines *routines) {
    if (routines->counting)
        put_operation(as, STORE, R11, in_cache(CONTROL(countdown)));
}

void put_reload(struct assembler *as, const struct routines *routines) {
    put_operation(as, LOAD, R11,
                  in_cache(routines->counting ? CONTROL(countdown) : CONTROL(cursor)));
}

static void put_jump_table_entry(struct assembler *as, enum copy copy) {
    _Static_assert(JUMP_ENTRIES * 4 == 1 << 16, "the index is cut to 16 bits");
    put_operation(as, LEA_32, RCX, at_sum(NO_GPR, R10, 4));
    PUT(as, 0x0f, 0xb7, 0xc9); // movzx ecx, cx
    put_operation(as, LEA, R11, in_cache(jump_table(copy)));
    put_operation(as, LEA, RCX, at_sum(R11, RCX, 2));
}

static void put_chain_from_table(struct assembler *as, const struct routines *routines) {
    PUT(as, 0x41, 0x0f, 0xb7, 0xca); // movzx ecx, r10w
    put_operation(as, LEA, R11, in_cache(routines->lookup_miss));
    put_operation(as, LOAD_32, RCX,
                  (struct place){R11, RCX, 4, LOOKUP_TABLE - (int32_t)routines->lookup_miss});
    put_operation(as, LEA, RCX, at_sum(RCX, R11, 1));
}

void put_lookup(struct assembler *as, const struct routines *routines, enum copy copy) {
    if (!(as->now.parked & gpr_bit(RCX)))
        put_park(as, RCX);
    if (routines->counting)
        put_jump_table_entry(as, copy);
    else
        put_chain_from_table(as, routines);
    PUT(as, 0xff, 0xe1); // jmp rcx
}

void expect_pc_in_r10(struct assembler *as, uint16_t also_parked) {
    as->now = (struct whereabouts){
        .pc_place = R10, .parked = gpr_bit(R10) | gpr_bit(R11) | also_parked, .borrowed = NO_GPR};
}

void put_comparison(struct assembler *as, const struct routines *routines, uint64_t address,
                    uint32_t door, uint32_t next) {
    expect_pc_in_r10(as, gpr_bit(RCX));
    uint32_t equal = put_near_jump_if_equal(as, R10, address);
    put_jump(as, next);
    land_near(as, equal);
    put_unpark(as, RCX);
    put_reload(as, routines);
    put_jump(as, door);
}

// On the word at rdi.
static void put_futex(struct assembler *as, unsigned operation) {
    put_constant(as, RAX, SYS_futex);
    put_constant(as, RSI, operation);
    put_constant(as, RDX, 1);
    put_constant(as, R10, 0);
    PUT(as, 0x0f, 0x05); // syscall
}

// Also a full barrier.
static void put_set_flag(struct assembler *as, struct place place) {
    put_constant(as, RCX, 1);
    put_operation(as, EXCHANGE_32, RCX, place);
}

static void put_ring_bell(struct assembler *as, uint64_t bell) {
    put_constant(as, RDI, bell);
    put_set_flag(as, at_register(RDI, offsetof(struct bell, rung)));
    put_operation(as, LOAD_32, RCX, at_register(RDI, offsetof(struct bell, sleeping)));
    uint32_t awake = put_near_jump_if_no_rcx(as, 0);
    put_futex(as, FUTEX_WAKE);
    land_near(as, awake);
}

static uint32_t put_jump_if_answered(struct assembler *as) {
    put_operation(as, LOAD_32, RCX, in_cache(CONTROL(asking)));
    return put_near_jump_if_no_rcx(as, 0);
}

static void put_wait(struct assembler *as) {
    // Room comes only after half of the ring has been simulated, which is not worth spinning for.
    put_operation(as, LOAD_32, RCX, in_cache(CONTROL(request)));
    uint32_t patient = put_near_jump_if_no_rcx(as, 0);
    put_operation(as, LOAD_32, RDX, in_cache(CONTROL(spins)));
    uint32_t spin = as->at;
    uint32_t answered_soon = put_jump_if_answered(as);
    put_move(as, RCX, RDX);
    uint32_t tired = put_near_jump_if_no_rcx(as, 0);
    PUT(as, 0xf3, 0x90); // pause
    put_operation(as, LEA_32, RDX, at_register(RDX, -1));
    put_near_jump(as, spin);

    land_near(as, patient);
    land_near(as, tired);
    uint32_t sleep = as->at;
    put_set_flag(as, in_cache(CONTROL(sleeping)));
    uint32_t answered = put_jump_if_answered(as);
    put_operation(as, LEA, RDI, in_cache(CONTROL(asking)));
    put_futex(as, FUTEX_WAIT);
    put_near_jump(as, sleep);
    land_near(as, answered_soon);
    land_near(as, answered);
    put_store_constant_32(as, in_cache(CONTROL(sleeping)), 0);
}

static void put_request_routine(struct assembler *as, const struct routines *routines,
                                uint64_t bell) {
    static const enum gpr used[] = {RAX, RCX, RDX, RSI, RDI};
    expect_pc_in_r10(as, 0);
    put_operation(as, STORE, R10, in_cache(CONTROL(pc)));
    as->now.pc_place = PC_IN_CONTROL;
    put_operation(as, STORE_32, R11, in_cache(CONTROL(request)));
    for (size_t i = 0; i < sizeof used / sizeof *used; i++)
        put_park(as, used[i]);
    put_store_constant_32(as, in_cache(CONTROL(asking)), 1);
    put_ring_bell(as, bell);
    put_wait(as);
    for (size_t i = 0; i < sizeof used / sizeof *used; i++)
        put_unpark(as, used[i]);
    put_reload(as, routines);
    put_jump_through(as, in_cache(CONTROL(resume)));
}

static void put_next_chunk(struct assembler *as, const struct routines *routines, uint64_t bell) {
    expect_pc_in_r10(as, 0);
    put_store_constant(as, at_register(R11, 0), (int32_t)CHUNK_END);
    put_park(as, RCX);
    put_operation(as, LOAD_BYTE, RCX, in_cache(CONTROL(cursor) + 2));
    put_operation(as, LEA, R11, in_cache(CONTROL(next_chunk)));
    put_operation(as, LOAD, R11, at_sum(R11, RCX, 8));
    put_operation(as, LOAD, RCX, in_cache(CONTROL(negated_limit)));
    put_operation(as, LEA, RCX, at_sum(RCX, R11, 1));
    uint32_t full = put_near_jump_if_no_rcx(as, 0);
    put_operation(as, STORE, R11, in_cache(CONTROL(cursor)));
    // If we are asleep, we may stay so until the ring is full.
    if (!routines->counting) { // samples come too slowly to be worth spinning for
        put_constant(as, RCX, bell);
        put_store_constant_32(as, at_register(RCX, offsetof(struct bell, rung)), 1);
    }
    put_lookup(as, routines, COPY_ORDINARY);
    land_near(as, full);
    put_unpark(as, RCX);
    put_request(as, routines, REQUEST_ROOM);
}

struct routines put_routines(struct assembler *as, uint64_t bell, bool counting) {
    struct routines routines = {counting, .request = as->at};
    put_request_routine(as, &routines, bell);

    routines.lookup_miss = as->at;
    expect_pc_in_r10(as, gpr_bit(RCX));
    put_unpark(as, RCX);
    put_request(as, &routines, REQUEST_LOOKUP);

    routines.next_chunk = as->at;
    put_next_chunk(as, &routines, bell);
    if (counting)
        routines.sample = put_sample_routine(as, &routines);
    return routines;
}
