#include "profile/counts.h"

#include "base/text.h"

#include <string.h>

_Static_assert(QUANTITY_COUNT <= 256, "a quantity must fit in the low byte of an entry");

const char *const miss_class_names[MISS_CLASSES] = {"cold", "capacity", "conflict", "coherence"};

struct numeral quantity_text(unsigned quantity, uint64_t value) {
    return metric_is_time(quantity) ? text_duration(value) : text_count(value);
}

struct counts counts_from_metrics(const struct metrics *metrics) {
    struct counts counts = {{0}};
    memcpy(counts.of, metrics->count, sizeof metrics->count);
    return counts;
}

static size_t start_of(const struct tally_store *tallies, uint32_t tally) {
    return tally ? tallies->ends.items[tally - 1] : 0;
}

static size_t end_of(const struct tally_store *tallies, uint32_t tally) {
    return tally ? tallies->ends.items[tally] : 0;
}

// Without a branch, since few can be predicted.
static size_t pack(const uint64_t *values, unsigned quantities, uint64_t *entries) {
    size_t count = 0;
    for (unsigned quantity = 0; quantity < quantities; quantity++) {
        entries[count] = values[quantity] << 8 | quantity;
        count += values[quantity] != 0;
    }
    return count;
}

static uint32_t append(struct tally_store *tallies, const uint64_t *entries, size_t count) {
    vector_reach(&tallies->ends, 0);
    for (size_t i = 0; i < count; i++)
        vector_push(&tallies->entries, entries[i]);
    vector_push(&tallies->ends, tallies->entries.count);
    return (uint32_t)tallies->ends.count - 1;
}

uint32_t tally_append(struct tally_store *tallies, const struct counts *counts) {
    uint64_t entries[QUANTITY_COUNT];
    return append(tallies, entries, pack(counts->of, QUANTITY_COUNT, entries));
}

static uint32_t intern(struct tally_store *tallies, const uint64_t *entries, size_t count) {
    uint64_t hash = 0;
    if (count == 0)
        return 0;
    for (size_t i = 0; i < count; i++)
        hash = (hash ^ hash >> 29 ^ entries[i]) * 0x9e3779b97f4a7c15;
    uint32_t tally = (uint32_t)map_get(&tallies->by_hash, hash);
    size_t start = start_of(tallies, tally);
    if (end_of(tallies, tally) - start == count &&
        memcmp(tallies->entries.items + start, entries, count * sizeof *entries) == 0)
        return tally;
    tally = append(tallies, entries, count);
    map_set(&tallies->by_hash, hash, tally);
    return tally;
}

uint32_t tally_intern(struct tally_store *tallies, const struct counts *counts) {
    uint64_t entries[QUANTITY_COUNT];
    return intern(tallies, entries, pack(counts->of, QUANTITY_COUNT, entries));
}

uint32_t tally_intern_metrics(struct tally_store *tallies, const struct metrics *metrics) {
    uint64_t entries[METRIC_COUNT];
    return intern(tallies, entries, pack(metrics->count, METRIC_COUNT, entries));
}

uint32_t tally_copy(struct tally_store *tallies, const struct tally_store *other, uint32_t tally) {
    size_t start = start_of(other, tally);
    return tally ? intern(tallies, other->entries.items + start, end_of(other, tally) - start) : 0;
}

uint64_t tally_get(const struct tally_store *tallies, uint32_t tally, unsigned quantity) {
    for (size_t i = start_of(tallies, tally); i < end_of(tallies, tally); i++)
        if ((tallies->entries.items[i] & 0xff) == quantity)
            return tallies->entries.items[i] >> 8;
    return 0;
}

void tally_add_to(const struct tally_store *tallies, uint32_t tally, struct counts *sum) {
    for (size_t i = start_of(tallies, tally); i < end_of(tallies, tally); i++)
        sum->of[tallies->entries.items[i] & 0xff] += tallies->entries.items[i] >> 8;
}

uint32_t tally_plus(struct tally_store *tallies, uint32_t tally, const struct counts *more) {
    struct counts sum = *more;
    tally_add_to(tallies, tally, &sum);
    return tally_intern(tallies, &sum);
}

size_t tally_store_count(const struct tally_store *tallies) {
    return tallies->ends.count ? tallies->ends.count : 1;
}

void tally_store_free(struct tally_store *tallies) {
    vector_free(&tallies->entries);
    vector_free(&tallies->ends);
    map_free(&tallies->by_hash);
}
