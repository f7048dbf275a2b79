#include "sim/why/rows.h"

#include "sim/why/why.h"

void vote_add(struct vote *vote, int64_t value, uint64_t count) {
    size_t least = 0;
    for (size_t i = 0; i < COUNT_OF(vote->counts); i++) {
        if (vote->candidates[i] == value) {
            vote->counts[i] += count;
            return;
        }
        least = vote->counts[i] < vote->counts[least] ? i : least;
    }
    uint64_t cancelled = vote->counts[least] < count ? vote->counts[least] : count;
    for (size_t i = 0; i < COUNT_OF(vote->counts); i++)
        vote->counts[i] -= cancelled;
    if (count > cancelled) {
        vote->candidates[least] = value;
        vote->counts[least] = count - cancelled;
    }
}

static void vote_merge(struct vote *vote, const struct vote *more) {
    for (size_t i = 0; i < COUNT_OF(more->counts); i++)
        vote_add(vote, more->candidates[i], more->counts[i]);
}

static size_t winner_of(const struct vote *vote) {
    size_t winner = 0;
    for (size_t i = 1; i < COUNT_OF(vote->counts); i++)
        winner = vote->counts[i] > vote->counts[winner] ? i : winner;
    return winner;
}

uint32_t data_rows_find(struct sim *sim, uint32_t parent, uint32_t object) {
    struct data_rows *rows = sim->why->rows;
    uint64_t key = data_row_key(parent, object), number = map_get(&rows->by_parent_and_object, key);
    if (!number) {
        uint32_t tally = sites_new_tally(sim->sites, sim->sites->site_of_tally.items[parent]);
        vector_push(&rows->all,
                    (struct data_row){.parent = parent, .tally = tally, .object = object});
        map_set(&rows->by_parent_and_object, key, number = rows->all.count);
    }
    return (uint32_t)number - 1;
}

// Adds a row of one call stack to the row of its site, and takes its tally away.
static void merge_across_stacks(struct sim *sim, size_t index) {
    struct data_rows *rows = sim->why->rows;
    struct data_row row = rows->all.items[index];
    uint32_t site_tally = sites_of_tally(sim->sites, row.parent)->tally;
    if (row.parent == site_tally)
        return;
    uint32_t whole_index = data_rows_find(sim, site_tally, row.object);
    struct data_row *whole = &rows->all.items[whole_index];
    tally_merge(&sim->sites->tallies, whole->tally, row.tally);
    whole->fetched_bytes += row.fetched_bytes;
    whole->used_bytes += row.used_bytes;
    whole->evictions += row.evictions;
    whole->huge_lead += row.huge_lead;
    refetches_merge(&whole->refetches, &row.refetches);
    vote_merge(&whole->strides, &row.strides);
    vote_merge(&whole->evictors, &row.evictors);
    rows->all.items[index].tally = 0;
}

static struct sim_data_row published(const struct sim *sim, const struct data_row *row) {
    size_t stride = winner_of(&row->strides), evictor = winner_of(&row->evictors);
    const uint64_t *last = sim->why->last.items[row->parent].by_origin;
    return (struct sim_data_row){
        .site = sim->sites->site_of_tally.items[row->tally],
        .object = row->object,
        .counts = row->tally,
        .stride = row->strides.candidates[stride],
        .stride_misses = row->strides.counts[stride],
        .last_address = last[ORIGIN_READ] ? last[ORIGIN_READ] : last[ORIGIN_WRITE],
        .refetch = refetches_verdict(&row->refetches),
        .huge_pages = row->huge_lead > 0,
        .fetched_bytes = row->fetched_bytes,
        .used_bytes = row->used_bytes,
        .evictor = (uint32_t)row->evictors.candidates[evictor],
        .evictor_count = row->evictors.counts[evictor],
        .evicted_count = row->evictions,
    };
}

void data_rows_finish(struct sim *sim) {
    struct data_rows *rows = sim->why->rows;
    vector_each (row, &rows->all)
        tally_merge(&sim->sites->tallies, row->parent, row->tally);
    for (size_t i = rows->all.count; i--;)
        merge_across_stacks(sim, i);
    vector_each (row, &rows->all)
        if (row->tally)
            vector_push(&sim->result->data_rows, published(sim, row));
    vector_free(&rows->all);
    map_free(&rows->by_parent_and_object);
    free(rows);
}
