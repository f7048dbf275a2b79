#include "time_model/branch_predictor.h"

#include <stddef.h>

enum {
    TABLES = 1 + BRANCH_PATHS,
    MOST_CONFIDENCE = 3,
};

static uint64_t mix(uint64_t value) {
    value *= 0x9e3779b97f4a7c15;
    return (value ^ value >> 32) * 0xbf58476d1ce4e5b9;
}

static void train(struct branch_entry *entry, uint16_t target) {
    if (entry->target == target)
        entry->confidence = (uint8_t)(entry->confidence + (entry->confidence < MOST_CONFIDENCE));
    else if (entry->confidence)
        entry->confidence--;
    else
        entry->target = target;
}

bool branch_predictor_learn(struct branch_predictor *predictor,
                            const struct branch_history *history, uint64_t from,
                            uint64_t distance) {
    uint16_t target = (uint16_t)(mix(distance) >> 48), tags[TABLES], predicted = 0;
    struct branch_entry *entries[TABLES], *decider = NULL;
    unsigned matched = 0; // the tables up to the last that knows it
    for (unsigned i = 0; i < TABLES; i++) {
        uint64_t hash = mix(from ^ (i ? mix(history->paths[i - 1]) : 0));
        entries[i] = &predictor->tables[i][hash >> (64 - BRANCH_TABLE_BITS)];
        tags[i] = (uint16_t)(hash >> 24) | 1;
        if (entries[i]->tag != tags[i])
            continue;
        matched = i + 1;
        // An entry that has yet to be right gives way to one with a shorter path.
        if (entries[i]->confidence || !decider) {
            decider = entries[i];
            predicted = decider->target;
        }
    }
    if (matched)
        train(entries[matched - 1], target);
    if (matched && decider != entries[matched - 1])
        train(decider, target);
    for (unsigned i = matched; predicted != target && i < TABLES; i++) {
        if (!entries[i]->confidence) {
            *entries[i] = (struct branch_entry){tags[i], target, 0};
            break;
        }
        entries[i]->confidence--;
    }
    return predicted == target;
}
