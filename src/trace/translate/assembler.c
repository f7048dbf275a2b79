#include "trace/translate/assembler.h"

#include <string.h>

enum {
    WIDE = 0x10000,
    REX = 0x40,
    REX_W = 8,
    REX_R = 4,
    REX_X = 2,
    REX_B = 1
};

void assembler_start(struct assembler *as, uint32_t offset, uint32_t probe, uint64_t pc) {
    as->start = as->at = offset;
    as->probe = probe;
    as->found = false;
    as->now =
        (struct whereabouts){pc, PC_CONSTANT, gpr_bit(R10) | gpr_bit(R11), .borrowed = NO_GPR};
}

static void begin_run(struct assembler *as, size_t length) {
    if (as->probe - as->at < length) {
        as->found = true;
        as->at_probe = as->now;
    }
}

static void begin(struct assembler *as) {
    begin_run(as, 1);
}

static void add_bytes(struct assembler *as, const void *bytes, size_t length) {
    memcpy(&as->bytes[as->at - as->start], bytes, length);
    as->at += (uint32_t)length;
}

static void add_byte(struct assembler *as, unsigned value) {
    as->bytes[as->at++ - as->start] = (uint8_t)value;
}

static void add_32(struct assembler *as, uint32_t value) {
    add_bytes(as, &value, sizeof value);
}

void put_raw(struct assembler *as, const uint8_t *bytes, size_t length) {
    begin_run(as, as->now.timing ? length : 1);
    add_bytes(as, bytes, length);
}

void put_padding(struct assembler *as, uint32_t length) {
    memset(&as->bytes[as->at - as->start], 0xcc, length);
    as->at += length;
}

static bool is_high(unsigned reg) {
    return reg >= R8 && reg <= R15;
}

static unsigned scale_bits(unsigned scale) {
    return (unsigned)__builtin_ctz(scale) << 6;
}

// The ModRM byte and what follows it. `trailing` is the size of an immediate after them.
static void add_place(struct assembler *as, unsigned reg, struct place place, uint32_t trailing) {
    enum {
        HAS_SIB = 4,
        NO_INDEX = 4,
        NO_BASE = 5,
        RELATIVE = 5
    };
    uint32_t displacement = (uint32_t)place.displacement;
    unsigned index = (place.index == NO_GPR ? NO_INDEX : place.index & 7u) << 3;
    reg = (reg & 7) << 3;
    if (place.base == IN_CACHE) {
        add_byte(as, reg | RELATIVE);
        add_32(as, displacement - (as->at + 4 + trailing));
        return;
    }
    if (place.base == NO_GPR) {
        add_byte(as, reg | HAS_SIB);
        add_byte(as, scale_bits(place.scale) | index | NO_BASE);
        add_32(as, displacement);
        return;
    }
    unsigned base = place.base & 7u;
    unsigned mode = !displacement && base != RBP ? 0 : displacement + 128 < 256 ? 1 : 2;
    bool has_sib = place.index != NO_GPR || base == RSP;
    add_byte(as, mode << 6 | reg | (has_sib ? HAS_SIB : base));
    if (has_sib)
        add_byte(as, scale_bits(place.scale) | index | base);
    add_bytes(as, &displacement, mode == 2 ? 4 : mode);
}

static void put_with_place(struct assembler *as, unsigned operation, unsigned reg,
                           struct place place, uint32_t trailing) {
    begin(as);
    unsigned rex = (operation & WIDE ? REX_W : 0) | (is_high(reg) ? REX_R : 0) |
                   (is_high(place.index) ? REX_X : 0) | (is_high(place.base) ? REX_B : 0);
    if (rex)
        add_byte(as, REX | rex);
    if (operation & 0xff00)
        add_byte(as, operation >> 8);
    add_byte(as, operation);
    add_place(as, reg, place, trailing);
}

void put_operation(struct assembler *as, enum operation operation, enum gpr reg,
                   struct place place) {
    put_with_place(as, operation, reg, place, 0);
}

void put_store_constant(struct assembler *as, struct place place, int32_t value) {
    put_with_place(as, WIDE | 0xc7, 0, place, 4);
    add_32(as, (uint32_t)value);
}

void put_store_constant_32(struct assembler *as, struct place place, int32_t value) {
    put_with_place(as, 0xc7, 0, place, 4);
    add_32(as, (uint32_t)value);
}

void put_move(struct assembler *as, enum gpr to, enum gpr from) {
    begin(as);
    add_byte(as, REX | REX_W | (is_high(from) ? REX_R : 0) | (is_high(to) ? REX_B : 0));
    add_byte(as, 0x89);
    add_byte(as, 0xc0 | (from & 7u) << 3 | (to & 7u));
}

static void put_with_register(struct assembler *as, unsigned rex, unsigned opcode, enum gpr reg) {
    begin(as);
    if (rex || is_high(reg))
        add_byte(as, REX | rex | (is_high(reg) ? REX_B : 0));
    add_byte(as, opcode | (reg & 7u));
}

void put_constant(struct assembler *as, enum gpr reg, uint64_t value) {
    put_with_register(as, value >> 32 ? REX_W : 0, 0xb8, reg);
    add_bytes(as, &value, value >> 32 ? 8 : 4);
}

void put_push(struct assembler *as, enum gpr reg) {
    put_with_register(as, 0, 0x50, reg);
}

void put_push_constant(struct assembler *as, int32_t value) {
    PUT(as, 0x68);
    add_32(as, (uint32_t)value);
}

void put_push_from(struct assembler *as, struct place place) {
    put_with_place(as, 0xff, 6, place, 0);
}

void put_pop(struct assembler *as, enum gpr reg) {
    put_with_register(as, 0, 0x58, reg);
}

// The byte that follows a VEX or EVEX escape, for opcode map 0F. Its extension bits are inverted.
static unsigned extensions(unsigned number, struct place place) {
    return (number & 8 ? 0 : 0x80) | 0x40 | (is_high(place.base) ? 0 : 0x20) | 1;
}

// kmovw, or kmovq where the instruction itself shows that the CPU has it.
void put_store_opmask(struct assembler *as, struct place place, unsigned number, unsigned bits) {
    PUT(as, 0xc4, (uint8_t)extensions(0, place), bits > 16 ? 0xf8 : 0x78, 0x91);
    add_place(as, number, place, 0);
}

// The oldest form of movdqu that reaches the register.
void put_store_vector(struct assembler *as, struct place place, unsigned number, unsigned size) {
    if (number < 16 && size <= 16) {
        PUT(as, 0xf3, (uint8_t)(REX | (is_high(number) ? REX_R : 0) | is_high(place.base)), 0x0f,
            0x7f);
    } else if (number < 16 && size == 32) {
        PUT(as, 0xc4, (uint8_t)extensions(number, place), 0x7e, 0x7f);
    } else {
        // EVEX scales a short displacement, so this spells out a long one.
        PUT(as, 0x62, (uint8_t)(extensions(number, place) | (number & 16 ? 0 : 0x10)), 0x7e, 0x48,
            0x7f, (uint8_t)(0x84 | (number & 7) << 3), 0x20 | (place.base & 7));
        add_32(as, (uint32_t)place.displacement);
        return;
    }
    add_place(as, number, place, 0);
}

void put_park(struct assembler *as, enum gpr reg) {
    put_operation(as, STORE, reg, in_cache(CONTROL(parked) + 8 * reg));
    as->now.parked |= gpr_bit(reg);
}

void put_unpark(struct assembler *as, enum gpr reg) {
    put_operation(as, LOAD, reg, in_cache(CONTROL(parked) + 8 * reg));
    as->now.parked &= (uint16_t)~gpr_bit(reg);
}

void put_borrow(struct assembler *as, enum gpr reg, enum gpr holder) {
    put_move(as, holder, reg);
    as->now.borrowed = (uint8_t)reg;
    as->now.holder = (uint8_t)holder;
}

void put_give_back(struct assembler *as) {
    put_move(as, as->now.borrowed, as->now.holder);
    as->now.borrowed = NO_GPR;
}

uint32_t put_jump(struct assembler *as, uint32_t target) {
    PUT(as, 0xe9);
    add_32(as, target - (as->at + 4));
    return as->at;
}

uint32_t put_branch(struct assembler *as, unsigned condition) {
    PUT(as, 0x0f, (uint8_t)(0x80 | condition), 0, 0, 0, 0);
    return as->at;
}

uint32_t put_near_jump(struct assembler *as, uint32_t target) {
    PUT(as, 0xeb, (uint8_t)(target - (as->at + 2)));
    return as->at;
}

uint32_t put_near_jump_if_no_rcx(struct assembler *as, uint32_t target) {
    PUT(as, 0xe3, (uint8_t)(target - (as->at + 2)));
    return as->at;
}

uint32_t put_near_jump_if_equal(struct assembler *as, enum gpr reg, uint64_t value) {
    if (value <= INT32_MAX) {
        put_operation(as, LEA, RCX, at_register(reg, -(int32_t)value));
    } else {
        put_constant(as, RCX, -value);
        put_operation(as, LEA, RCX, at_sum(RCX, reg, 1));
    }
    return put_near_jump_if_no_rcx(as, 0);
}

uint32_t put_near_jump_if_low_r11(struct assembler *as, uint32_t target) {
    PUT(as, 0x4c, 0x8d, 0x54, 0x21, 0x00); // lea r10, [rcx]
    as->now.borrowed = RCX;
    as->now.holder = R10;
    PUT(as, 0x44, 0x89, 0xd9); // mov ecx, r11d
    PUT(as, 0x0f, 0xb6, 0xcd); // movzx ecx, ch
    return put_near_jump_if_no_rcx(as, target);
}

void put_jump_through(struct assembler *as, struct place place) {
    put_with_place(as, 0xff, 4, place, 0);
}

void land(struct assembler *as, uint32_t label) {
    uint32_t distance = as->at - label;
    memcpy(&as->bytes[label - 4 - as->start], &distance, sizeof distance);
}

void land_near(struct assembler *as, uint32_t label) {
    as->bytes[label - 1 - as->start] = (uint8_t)(as->at - label);
}
