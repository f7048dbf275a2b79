// Which atomic instructions are acquires.
#include "trace/translate/sync_points.h"

enum {
    TEST_DISTANCE = 6 // in instructions
};

// A `lock add` whose flags go unread tells its thread nothing.
bool atomic_acquires(const struct instruction *instruction, struct code_reader *reader) {
    if (instruction->written)
        return true;
    for (unsigned i = 0; i < TEST_DISTANCE; i++) {
        instruction =
            reader->fetch(reader, instruction->flow == FLOW_JUMP ? instruction->target
                                                                 : instruction_end(instruction));
        if (!instruction || instruction->tests_flags)
            return true;
        if (instruction->sets_flags || instruction->flow > FLOW_JUMP)
            return false;
    }
    return false;
}

// Each is one instruction, inline.
bool atomic_as_one(const struct instruction *part, struct code_reader *reader,
                   struct instruction *whole) {
    (void)part, (void)reader, (void)whole;
    return false;
}
