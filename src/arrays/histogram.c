#include "arrays/histogram.h"

#include "base/vector.h"

enum {
    FIRST_SHIFT = 3,
};

struct histogram histogram_empty(void) {
    return (struct histogram){.shift = FIRST_SHIFT};
}

static struct bin *bins_in(const struct map_entry *page) {
    return (struct bin *)(uintptr_t)page->value;
}

void histogram_free(struct histogram *histogram) {
    map_each (page, &histogram->pages)
        free(bins_in(page));
    map_free(&histogram->pages);
}

static void merge(struct histogram *histogram, uint64_t offset, struct bin more) {
    uint64_t index = offset >> histogram->shift;
    struct bin *bins = map_get_pointer(&histogram->pages, index / BINS_IN_PAGE);
    if (!bins) {
        bins = memory_new(BINS_IN_PAGE, sizeof *bins);
        map_set_pointer(&histogram->pages, index / BINS_IN_PAGE, bins);
    }
    struct bin *bin = &bins[index % BINS_IN_PAGE];
    if (bin->narrowest <= 1 || (more.narrowest > 1 && more.narrowest < bin->narrowest))
        bin->narrowest = more.narrowest;
    if (more.widest > bin->widest)
        bin->widest = more.widest;
    bin->accesses += more.accesses;
    bin->misses += more.misses;
    histogram->rounded |= index << histogram->shift != offset;
}

static void set_shift(struct histogram *histogram, unsigned shift) {
    struct histogram old = *histogram;
    *histogram = (struct histogram){.shift = shift, .rounded = old.rounded};
    map_each (page, &old.pages) {
        struct bin *bins = bins_in(page);
        for (unsigned i = 0; i < BINS_IN_PAGE; i++)
            if (bins[i].accesses)
                merge(histogram, (page->key * BINS_IN_PAGE + i) << old.shift, bins[i]);
        free(bins);
    }
    map_free(&old.pages);
}

void histogram_add(struct histogram *histogram, uint64_t offset, uint32_t size, bool missed,
                   size_t spare_pages) {
    unsigned alignment = offset ? (unsigned)__builtin_ctzll(offset) : histogram->shift;
    if (alignment < histogram->shift && !histogram->rounded) {
        unsigned steps = histogram->shift - alignment;
        if (histogram->pages.count <= spare_pages >> steps)
            set_shift(histogram, alignment);
    }
    uint8_t width = size < WIDEST_ACCESS ? (uint8_t)size : WIDEST_ACCESS;
    merge(histogram, offset, (struct bin){1, width, width, missed});
}

void histogram_widen(struct histogram *histogram) {
    set_shift(histogram, histogram->shift + 1);
}

static int by_key(const void *left, const void *right) {
    const struct map_entry *a = left, *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

void histogram_visit(const struct histogram *histogram,
                     void (*visit)(void *context, uint64_t offset, const struct bin *bin),
                     void *context) {
    VECTOR(struct map_entry) pages = {0};
    map_each (page, &histogram->pages)
        vector_push(&pages, *page);
    vector_sort(&pages, by_key);
    vector_each (page, &pages)
        for (unsigned i = 0; i < BINS_IN_PAGE; i++)
            if (bins_in(page)[i].accesses)
                visit(context, (page->key * BINS_IN_PAGE + i) << histogram->shift,
                      &bins_in(page)[i]);
    vector_free(&pages);
}
