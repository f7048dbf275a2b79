#include "sim/counts/sites.h"

struct sites *sites_new(void) {
    struct sites *sites = memory_new(1, sizeof *sites);
    vector_reach(&sites->site_of_tally, NO_TALLY);
    return sites;
}

void sites_close(struct sites *sites) {
    vector_each (map, &sites->chunks_of_module)
        map_free(map);
    vector_free(&sites->chunks_of_module);
    vector_free(&sites->chunks);
    vector_free(&sites->site_of_tally);
}

void sites_delete(struct sites *sites) {
    if (!sites)
        return;
    sites_close(sites);
    vector_free(&sites->all);
    vector_free(&sites->stack_counts);
    tallies_free(&sites->tallies);
    free(sites);
}

uint32_t sites_new_tally(struct sites *sites, uint32_t index) {
    vector_push(&sites->site_of_tally, index);
    return (uint32_t)sites->site_of_tally.count - 1;
}

static struct site_chunk *chunk_of(struct sites *sites, uint32_t module, uint64_t key) {
    struct recent_chunk *recent = &sites->recent[key % COUNT_OF(sites->recent)];
    if (!recent->number || recent->key != key || recent->module != module) {
        struct map *chunks = vector_reach(&sites->chunks_of_module, module);
        *recent = (struct recent_chunk){key, module, (uint32_t)map_get(chunks, key)};
        if (!recent->number) {
            vector_push(&sites->chunks, (struct site_chunk){0});
            recent->number = (uint32_t)sites->chunks.count;
            map_set(chunks, key, recent->number);
        }
    }
    return &sites->chunks.items[recent->number - 1];
}

struct site *sites_find_slowly(struct sites *sites, const struct stream_site *place) {
    struct site_chunk *chunk = chunk_of(sites, place->module, place->offset / SITE_CHUNK_BYTES);
    uint32_t *number = &chunk->numbers[place->offset % SITE_CHUNK_BYTES];
    if (!*number) {
        vector_push(&sites->all, (struct site){.address = place->address,
                                               .offset = place->offset,
                                               .module = place->module});
        *number = (uint32_t)sites->all.count;
    }
    return &sites->all.items[*number - 1];
}
