#include "sim/fleet/records.h"

#include <string.h>

enum {
    FIRST_BUCKETS = 1024,
    BUCKETS_PER_RECORD = 2,
};

static void link_record(struct records *records, uint32_t number) {
    struct record *record = record_at(records->words.items, number);
    uint32_t *bucket = records_bucket(records, record->line);
    record->next = *bucket;
    *bucket = number;
}

// No record may be free.
static void make_buckets(struct records *records, size_t count) {
    free(records->buckets);
    records->buckets = memory_new(count, sizeof *records->buckets);
    records->bucket_mask = (uint32_t)(count - 1);
    for (uint32_t number = records->record_words; number < records->words.count;
         number += records->record_words)
        link_record(records, number);
}

static uint32_t append(struct records *records) {
    size_t number = records->words.count;
    if (number + records->record_words > UINT32_MAX)
        memory_exhausted();
    records->words.count += records->record_words;
    records->words.items = vector_make_room(records->words.items, records->words.count,
                                            &records->words.capacity, sizeof(uint64_t));
    return (uint32_t)number;
}

void records_init(struct records *records, size_t members) {
    *records = (struct records){
        .record_words = (uint32_t)(sizeof(struct record) / sizeof(uint64_t) + 1 + members)};
    append(records);
    memset(records->words.items, 0, records->record_words * sizeof(uint64_t));
    make_buckets(records, FIRST_BUCKETS);
}

void records_free(struct records *records) {
    vector_free(&records->words);
    free(records->buckets);
}

uint32_t records_add(struct records *records, uint64_t line) {
    uint32_t number = records->first_free;
    size_t buckets = (size_t)records->bucket_mask + 1;
    if (!number && records->words.count * BUCKETS_PER_RECORD > buckets * records->record_words)
        make_buckets(records, 2 * buckets);
    if (number)
        records->first_free = record_at(records->words.items, number)->next;
    else
        number = append(records);
    *record_at(records->words.items, number) = (struct record){.line = line};
    link_record(records, number);
    return number;
}

void records_remove(struct records *records, uint32_t number) {
    struct record *record = record_at(records->words.items, number);
    uint32_t *link = records_bucket(records, record->line);
    while (*link != number)
        link = &record_at(records->words.items, *link)->next;
    *link = record->next;
    record->next = records->first_free;
    records->first_free = number;
}
