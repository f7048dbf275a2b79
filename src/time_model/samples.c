#include "time_model/samples.h"

#include "base/hash.h"

uint32_t samples_add_site(struct samples *samples, const struct stream_site *place) {
    struct map *numbers = &vector_reach(&samples->modules, place->module)->numbers;
    uint64_t number = map_get(numbers, place->offset);
    if (!number) {
        vector_push(&samples->sites, (struct sampled_site){0});
        map_set(numbers, place->offset, number = samples->sites.count);
    }
    return (uint32_t)number - 1;
}

uint32_t samples_decode_site(struct samples *samples, const struct stream_site *place,
                             const uint8_t *code, size_t length) {
    uint32_t index = samples_add_site(samples, place),
             hash = (uint32_t)hash_bytes(code, length) | 1;
    struct sampled_site *site = &samples->sites.items[index];
    if (site->code_hash != hash)
        site->operation = operation_decode(code, length);
    site->code_hash = hash;
    return index;
}

const struct sampled_site *samples_find_site(const struct samples *samples,
                                             const struct stream_site *place) {
    uint64_t number = place->module < samples->modules.count
                          ? map_get(&samples->modules.items[place->module].numbers, place->offset)
                          : 0;
    return number ? &samples->sites.items[number - 1] : NULL;
}

bool samples_note_branch(struct samples *samples, const struct stream_site *place,
                         const uint8_t *code, size_t length) {
    if (!operation_is_branch(code, length))
        return false;
    struct map *branches = &vector_reach(&samples->modules, place->module)->branches;
    uint64_t key = place->offset / 64;
    map_set(branches, key, map_get(branches, key) | (uint64_t)1 << place->offset % 64);
    return true;
}

bool samples_is_branch(const struct samples *samples, const struct stream_site *place) {
    return place->module < samples->modules.count &&
           map_get(&samples->modules.items[place->module].branches, place->offset / 64) >>
                   place->offset % 64 &
               1;
}

void samples_free(struct samples *samples) {
    vector_each (module, &samples->modules) {
        map_free(&module->numbers);
        map_free(&module->branches);
    }
    vector_free(&samples->modules);
    vector_free(&samples->sites);
    vector_free(&samples->threads);
}
