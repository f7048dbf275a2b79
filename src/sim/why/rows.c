#include "sim/why/rows.h"

void vote_add(struct vote *vote, int64_t value) {
    size_t least = 0;
    for (size_t i = 0; i < COUNT_OF(vote->counts); i++) {
        if (vote->candidates[i] == value) {
            vote->counts[i]++;
            return;
        }
        least = vote->counts[i] < vote->counts[least] ? i : least;
    }
    if (!vote->counts[least]) {
        vote->candidates[least] = value;
        vote->counts[least] = 1;
        return;
    }
    for (size_t i = 0; i < COUNT_OF(vote->counts); i++)
        vote->counts[i]--;
}

static size_t winner_of(const struct vote *vote) {
    size_t winner = 0;
    for (size_t i = 1; i < COUNT_OF(vote->counts); i++)
        winner = vote->counts[i] > vote->counts[winner] ? i : winner;
    return winner;
}

uint32_t data_rows_find(struct data_rows *rows, struct sites *sites, uint32_t parent,
                        uint32_t object, const struct object_map *objects, uint64_t address) {
    uint64_t key = data_row_key(parent, object), number = map_get(&rows->by_parent_and_object, key);
    if (!number) {
        uint32_t tally = sites_new_tally(sites, sites->site_of_tally.items[parent]);
        vector_push(
            &rows->all,
            (struct data_row){.parent = parent,
                              .tally = tally,
                              .object = object,
                              .first_offset = address - object_map_find(objects, address).start});
        map_set(&rows->by_parent_and_object, key, number = rows->all.count);
    }
    return (uint32_t)number - 1;
}

void data_row_publish(const struct data_row *row, uint64_t last_address,
                      struct sim_result *result) {
    size_t stride = winner_of(&row->strides), evictor = winner_of(&row->evictors);
    tally_merge(&result->sites->tallies, row->parent, row->tally);
    struct sim_data_row published = {
        .site = result->sites->site_of_tally.items[row->tally],
        .object = row->object,
        .counts = row->tally,
        .stride = row->strides.candidates[stride],
        .stride_misses = row->strides.counts[stride],
        .last_address = last_address,
        .first_offset = row->first_offset,
        .refetch = refetches_verdict(&row->refetches),
        .huge_pages = row->huge_lead > 0,
        .fetched_bytes = row->fetched_bytes,
        .used_bytes = row->used_bytes,
        .evictor = (uint32_t)row->evictors.candidates[evictor],
        .evictor_count = row->evictors.counts[evictor],
        .evicted_count = row->evictions,
    };
    vector_push(&result->data_rows, published);
}

void data_rows_delete(struct data_rows *rows) {
    vector_free(&rows->all);
    map_free(&rows->by_parent_and_object);
    free(rows);
}
