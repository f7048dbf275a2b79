#include "sim/memory/pages.h"

#include "base/map.h"
#include "base/ranges.h"

#include <string.h>

enum {
    CHUNK_PAGES = 256,
    MAX_FAULT_RANGES = 1 << 19,
};

enum page_state {
    PAGE_FRESH,   // not touched since it was mapped, whatever its kind
    PAGE_ZERO,    // only read
    PAGE_SHARED,  // written, but copied on the next write, because of a fork
    PAGE_WRITTEN, // this and the next need no further attention
    PAGE_NOT_ANONYMOUS,
};

struct page_chunk {
    uint64_t first_page;
    uint8_t states[CHUNK_PAGES];
    bool ever_touched[CHUNK_PAGES];
    uint32_t faults[CHUNK_PAGES];
};

struct pages {
    struct ranges anonymous;
    struct map chunks;
    struct page_chunk *recent[256];
    struct known_pages known;
};

struct known_pages *pages_known(struct pages *pages) {
    return &pages->known;
}

static struct page_chunk *chunk_of(struct pages *pages, uint64_t page) {
    uint64_t key = page / CHUNK_PAGES;
    struct page_chunk **recent = &pages->recent[key % COUNT_OF(pages->recent)];
    if (*recent && (*recent)->first_page == key * CHUNK_PAGES)
        return *recent;
    *recent = map_get_pointer(&pages->chunks, key);
    if (!*recent) {
        *recent = memory_new(1, sizeof **recent);
        (*recent)->first_page = key * CHUNK_PAGES;
        map_set_pointer(&pages->chunks, key, *recent);
    }
    return *recent;
}

static void share_chunk(struct page_chunk *parent, struct pages *child) {
    for (size_t i = 0; i < CHUNK_PAGES; i++)
        if (parent->states[i] == PAGE_WRITTEN)
            parent->states[i] = PAGE_SHARED;
    memcpy(chunk_of(child, parent->first_page)->states, parent->states, sizeof parent->states);
}

struct pages *pages_new(struct pages *parent) {
    struct pages *pages = memory_new(1, sizeof *pages);
    if (!parent)
        return pages;
    for (size_t i = 0; i < KNOWN_GROUPS; i++)
        if (parent->known.groups[i].pages[true]) // most were never used, and take no memory
            parent->known.groups[i].pages[true] = 0;
    pages->anonymous = ranges_copy(&parent->anonymous);
    map_each (entry, &parent->chunks)
        share_chunk((struct page_chunk *)(uintptr_t)entry->value, pages);
    return pages;
}

struct page_record {
    uint64_t page;
    uint8_t state;
};

struct page_records {
    VECTOR(struct page_record) all;
};

static void refresh_chunk(struct page_chunk *chunk, uint64_t first, uint64_t past,
                          struct page_records *before) {
    uint64_t chunk_past = chunk->first_page + CHUNK_PAGES;
    for (uint64_t page = first > chunk->first_page ? first : chunk->first_page;
         page < past && page < chunk_past; page++) {
        uint8_t *state = &chunk->states[page % CHUNK_PAGES];
        if (*state != PAGE_FRESH)
            vector_push(&before->all, (struct page_record){page, *state});
        *state = PAGE_FRESH;
    }
}

// Makes the pages fresh, and adds to `before` those that were not.
static void refresh(struct pages *pages, uint64_t start, uint64_t end,
                    struct page_records *before) {
    uint64_t first = start >> SMALL_PAGE_SHIFT, past = end >> SMALL_PAGE_SHIFT;
    if ((past - first) / CHUNK_PAGES > pages->chunks.count) {
        map_each (entry, &pages->chunks)
            refresh_chunk((struct page_chunk *)(uintptr_t)entry->value, first, past, before);
        return;
    }
    for (uint64_t key = first / CHUNK_PAGES; key * CHUNK_PAGES < past; key++) {
        struct page_chunk *chunk = map_get_pointer(&pages->chunks, key);
        if (chunk)
            refresh_chunk(chunk, first, past, before);
    }
}

static void move(struct pages *pages, const struct stream_event *event,
                 struct page_records *moved) {
    size_t count = moved->all.count;
    uint64_t distance = (event->target >> SMALL_PAGE_SHIFT) - (event->start >> SMALL_PAGE_SHIFT);
    refresh(pages, event->target, range_end(event->target, event->length), moved);
    for (size_t i = 0; i < count; i++) {
        uint64_t page = moved->all.items[i].page + distance;
        struct page_chunk *chunk = chunk_of(pages, page);
        chunk->states[page % CHUNK_PAGES] = moved->all.items[i].state;
        chunk->ever_touched[page % CHUNK_PAGES] = true;
    }
    ranges_move(&pages->anonymous, event->start, range_end(event->start, event->length),
                event->target);
}

bool pages_event(struct pages *pages, const struct stream_event *event) {
    bool everything = event->kind == STREAM_EXEC;
    uint64_t start = everything ? 0 : event->start;
    uint64_t end = everything ? UINT64_MAX : range_end(start, event->length);
    struct page_records before = {0};
    refresh(pages, start, end, &before);
    if (event->kind == STREAM_MOVE)
        move(pages, event, &before);
    else if (event->kind != STREAM_DISCARD)
        ranges_set(&pages->anonymous, start, end, event->kind == STREAM_MAP && event->anonymous);
    vector_each (record, &before.all)
        *known_group(&pages->known, record->page << SMALL_PAGE_SHIFT) = (struct known_group){0};
    bool changed = before.all.count;
    vector_free(&before.all);
    return changed;
}

struct page_touch pages_touch(struct pages *pages, uint64_t address, bool store, bool counting) {
    uint64_t page = address >> SMALL_PAGE_SHIFT, i = page % CHUNK_PAGES;
    struct page_chunk *chunk = chunk_of(pages, page);
    enum page_state state = chunk->states[i];
    struct page_touch touch = {.zero = state == PAGE_ZERO, .was_zero = state == PAGE_ZERO};
    if (state >= PAGE_WRITTEN || (state != PAGE_FRESH && !store))
        return touch;
    touch.first = !chunk->ever_touched[i];
    chunk->ever_touched[i] = true;
    bool anonymous = ranges_find(&pages->anonymous, address);
    chunk->faults[i] += anonymous && counting;
    touch.faulted = anonymous ? SMALL_PAGE : 0;
    chunk->states[i] = !anonymous ? PAGE_NOT_ANONYMOUS : store ? PAGE_WRITTEN : PAGE_ZERO;
    touch.zero = chunk->states[i] == PAGE_ZERO;
    return touch;
}

bool pages_is_zero(struct pages *pages, uint64_t address) {
    uint64_t page = address >> SMALL_PAGE_SHIFT;
    return chunk_of(pages, page)->states[page % CHUNK_PAGES] == PAGE_ZERO;
}

static void list_faults(struct sim_result *result, struct sim_fault_range page) {
    size_t count = result->fault_ranges.count;
    struct sim_fault_range *last = count ? &result->fault_ranges.items[count - 1] : NULL;
    result->page_faults += page.faults;
    if (last && last->process == page.process && last->faults == page.faults &&
        last->start + (last->pages << SMALL_PAGE_SHIFT) == page.start)
        last->pages++;
    else if (count < MAX_FAULT_RANGES)
        vector_push(&result->fault_ranges, page);
    else
        result->fault_ranges_cut = true;
}

static int compare_chunks(const void *a, const void *b) {
    const struct page_chunk *const *left = a, *const *right = b;
    return (*left)->first_page < (*right)->first_page ? -1 : 1;
}

void pages_finish(struct pages *pages, uint32_t process, struct sim_result *result) {
    VECTOR(struct page_chunk *) chunks = {0};
    map_each (entry, &pages->chunks)
        vector_push(&chunks, (struct page_chunk *)(uintptr_t)entry->value);
    vector_sort(&chunks, compare_chunks);
    vector_each (chunk, &chunks) {
        for (size_t i = 0; i < CHUNK_PAGES; i++)
            if ((*chunk)->faults[i])
                list_faults(result, (struct sim_fault_range){
                                        process, (*chunk)->faults[i],
                                        ((*chunk)->first_page + i) << SMALL_PAGE_SHIFT, 1});
        free(*chunk);
    }
    vector_free(&chunks);
    map_free(&pages->chunks);
    ranges_free(&pages->anonymous);
    free(pages);
}
