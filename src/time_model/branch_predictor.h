// Predicts the address that follows a conditional or indirect branch, after Seznec's ITTAGE: of the
// tables that know the branch under its recent path, the one with the longest path decides.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    BRANCH_PATHS = 4,
    BRANCH_TABLE_BITS = 13,
};

// Hashes of a thread's last 4, 13, 32 and 64 taken branches.
struct branch_history {
    uint64_t paths[BRANCH_PATHS];
};

// All zeroes is a new one.
struct branch_predictor {
    struct branch_entry {
        uint16_t tag, target; // hashes
        uint8_t confidence;
    } tables[1 + BRANCH_PATHS][1 << BRANCH_TABLE_BITS]; // the first ignores the path
};

static inline void branch_history_add(struct branch_history *history, uint64_t from, uint64_t to) {
    static const uint8_t shifts[BRANCH_PATHS] = {16, 5, 2, 1};
    uint64_t mark = (from ^ to << 20) * 0x9e3779b97f4a7c15 >> 48;
    for (unsigned i = 0; i < BRANCH_PATHS; i++)
        history->paths[i] = history->paths[i] << shifts[i] ^ mark;
}

// Learns that the branch at `from` went on `distance` bytes past its end, and returns whether it
// had predicted that. An unknown branch is predicted not to be taken.
bool branch_predictor_learn(struct branch_predictor *predictor,
                            const struct branch_history *history, uint64_t from, uint64_t distance);
