// Runs a large automaton over four texts one after another, then over all four in step.
#include "../pair.h"

enum {
    STATES = 1 << 15,
    SYMBOLS = 16,
    TEXTS = 4,
    LENGTH = 100000,
    PASSES = 45
};

KERNEL void scan(uint32_t (*next)[SYMBOLS], uint8_t (*texts)[LENGTH], uint32_t *states) {
    for (int text = 0; text < TEXTS; text++) {
        uint32_t state = states[text];
        for (int i = 0; i < LENGTH; i++)
            state = next[state][texts[text][i]];
        states[text] = state;
    }
}

KERNEL void scan_in_step(uint32_t (*next)[SYMBOLS], uint8_t (*texts)[LENGTH], uint32_t *states) {
    for (int i = 0; i < LENGTH; i++)
        for (int text = 0; text < TEXTS; text++)
            states[text] = next[states[text]][texts[text][i]];
}

static uint64_t run(bool after) {
    uint32_t(*next)[SYMBOLS] = allocate(STATES * sizeof *next);
    uint8_t(*texts)[LENGTH] = allocate(TEXTS * sizeof *texts);
    uint64_t seed = 1, sum = 0;
    for (int state = 0; state < STATES; state++)
        for (int symbol = 0; symbol < SYMBOLS; symbol++)
            next[state][symbol] = next_random(&seed) % STATES;
    for (int text = 0; text < TEXTS; text++)
        for (int i = 0; i < LENGTH; i++)
            texts[text][i] = next_random(&seed) % SYMBOLS;
    uint32_t states[TEXTS] = {0};
    for (int pass = 0; pass < PASSES; pass++) {
        (after ? scan_in_step : scan)(next, texts, states);
        for (int text = 0; text < TEXTS; text++)
            sum = sum * 31 + states[text];
    }
    return sum;
}
