#include "sim/model/classifier.h"

enum {
    // Renumbering visits every word, so it must be rare beside the demands.
    TICKETS_PER_WORD = 8,
    MAX_TICKETS = (1U << 31) - 64,
};

// The lines in the shadow have the first ones.
static void issue_tickets(struct classifier *classifier) {
    uint64_t count = (classifier->history.slabs.count + 1) * HISTORY_SLAB_WORDS * TICKETS_PER_WORD;
    classifier->ticket_count = count < MAX_TICKETS ? (uint32_t)count : MAX_TICKETS;
    classifier->tickets = memory_new(classifier->ticket_count / 64, sizeof(uint64_t));
    classifier->oldest = classifier->next_ticket = FIRST_PLACE;
    while (classifier->next_ticket < FIRST_PLACE + classifier->held)
        flip_ticket(classifier, classifier->next_ticket++);
}

struct classifier *classifier_new(uint32_t lines, bool by_slots) {
    struct classifier *classifier = memory_new(1, sizeof *classifier);
    classifier->size = lines;
    classifier->oldest = FIRST_PLACE;
    if (by_slots) {
        classifier->ages = memory_new(classifier->size, sizeof *classifier->ages);
        classifier->lines = memory_new(classifier->size, sizeof *classifier->lines);
        classifier->real_slots = memory_new(classifier->size, sizeof *classifier->real_slots);
    } else {
        issue_tickets(classifier);
    }
    return classifier;
}

void classifier_delete(struct classifier *classifier) {
    if (!classifier)
        return;
    history_free(&classifier->history);
    free(classifier->ages);
    free(classifier->lines);
    vector_free(&classifier->emptied);
    age_order_free(&classifier->order);
    free(classifier->real_slots);
    free(classifier->tickets);
    free(classifier);
}

void classifier_invalidated(struct classifier *classifier, uint64_t line) {
    uint32_t *word = history_word(&classifier->history, line);
    if (*word) // or it was only prefetched, and its first demand is still cold
        *word |= WORD_INVALIDATED;
}

void classifier_flush(struct classifier *classifier, uint64_t line) {
    uint32_t *word = history_word(&classifier->history, line), place = *word / 2;
    if (classifier->ages ? !has_slot(classifier, place, line) : place < classifier->oldest)
        return;
    if (classifier->ages)
        vector_push(&classifier->emptied, place - FIRST_PLACE);
    else
        flip_ticket(classifier, place);
    classifier->held--;
    *word = 2 * NO_PLACE + (*word & WORD_INVALIDATED);
}

static uint32_t bits_below(uint64_t bits, uint32_t ticket) {
    return (uint32_t)__builtin_popcountll(bits & (((uint64_t)1 << ticket % 64) - 1));
}

void classifier_renumber(struct classifier *classifier) {
    uint64_t *tickets = classifier->tickets;
    uint32_t oldest = classifier->oldest, groups = classifier->ticket_count / 64;
    uint32_t *first_place = memory_new(groups + 1, sizeof *first_place);
    if (oldest / 64 < groups)
        tickets[oldest / 64] &= UINT64_MAX << oldest % 64;
    first_place[oldest / 64] = FIRST_PLACE;
    for (uint32_t i = oldest / 64; i < groups; i++)
        first_place[i + 1] = first_place[i] + (uint32_t)__builtin_popcountll(tickets[i]);

    vector_each (slab, &classifier->history.slabs) {
        for (uint32_t *word = *slab; word < *slab + HISTORY_SLAB_WORDS; word++) {
            uint32_t old = *word / 2;
            uint32_t place = old < oldest
                                 ? old != 0
                                 : first_place[old / 64] + bits_below(tickets[old / 64], old);
            *word = 2 * place + (*word & WORD_INVALIDATED);
        }
    }
    free(first_place);
    free(tickets);
    issue_tickets(classifier);
}
