// What the time model needs to know about an instruction, on any architecture.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Those of one kind take the same time.
enum operation_kind {
    OPERATION_MOVE, // renaming does it; also a plain load or store
    OPERATION_SIMPLE,
    OPERATION_MULTIPLY,
    OPERATION_FLOAT,
    OPERATION_DIVIDE,
    OPERATION_FLOAT_DIVIDE,
    OPERATION_ATOMIC,      // waits for all that came before
    OPERATION_SERIALISING, // and all that follows waits for it
    OPERATION_KINDS
};

enum branch_kind {
    BRANCH_NONE,
    BRANCH_JUMP, // a direct one
    BRANCH_CALL, // a direct one, or a return, whose target the CPU always knows too
    // These two are predicted.
    BRANCH_INDIRECT,
    BRANCH_CONDITIONAL,
};

// Of an integer operand at a fixed distance from one of these pointers.
enum operand_base {
    BASE_OTHER,
    BASE_STACK,
    BASE_FRAME,
};

// An architecture gives its own registers the numbers between these.
enum {
    REGISTER_NONE = 0, // as a source: always ready
    REGISTER_UNREAD = 63,
    REGISTERS,
};

struct operation {
    uint8_t sources[4], address[2]; // registers
    uint8_t targets[3];             // REGISTER_UNREAD where there are fewer
    uint8_t kind, branch, base;
};

// Whether this architecture's instructions can be decoded.
extern const bool operations_known;

// What cannot be decoded is a move of no registers.
struct operation operation_decode(const uint8_t *code, size_t length);
// Far faster than decoding.
bool operation_is_branch(const uint8_t *code, size_t length);
