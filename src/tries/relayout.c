#include "tries/relayout.h"

void relayout_add_segment(struct relayout *relayout, struct record_segment segment) {
    size_t count = relayout->segments.count;
    struct record_segment *last = count ? &relayout->segments.items[count - 1] : NULL;
    if (last && last->part == segment.part &&
        last->target - last->start == segment.target - segment.start)
        last->end = segment.end;
    else
        vector_push(&relayout->segments, segment);
}

bool relayout_count_records(const struct relayout *relayout, const struct object_key *key,
                            uint64_t size, uint64_t *count) {
    if (size <= key->header)
        return false;
    *count = key->node_size ? 1 : (size - key->header) / relayout->record;
    if (key->node_size)
        return size == key->node_size;
    return !relayout->of_structs || (size - key->header) % relayout->record == 0;
}

void relayout_free(struct relayout *relayout) {
    vector_free(&relayout->objects);
    vector_free(&relayout->segments);
}
