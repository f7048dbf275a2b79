#include "counters/sampling/ring.h"

#include "base/memory.h"

#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

bool ring_map(struct ring *ring, int descriptor, size_t size) {
    size_t page = (size_t)getpagesize();
    char *memory = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (memory == MAP_FAILED)
        return false;
    *ring = (struct ring){(struct perf_event_mmap_page *)memory, memory + page, size};
    return true;
}

void ring_unmap(struct ring *ring) {
    if (ring->control)
        munmap(ring->control, (size_t)getpagesize() + ring->size);
    ring->control = NULL;
}

static void copy_out(const struct ring *ring, uint64_t position, void *target, size_t length) {
    size_t start = position & (ring->size - 1);
    size_t before_end = length < ring->size - start ? length : ring->size - start;
    memcpy(target, ring->data + start, before_end);
    memcpy((char *)target + before_end, ring->data, length - before_end);
}

struct perf_event_header *ring_take(struct ring *ring) {
    uint64_t tail = ring->control->data_tail;
    if (__atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE) == tail)
        return NULL;
    struct perf_event_header header;
    copy_out(ring, tail, &header, sizeof header);
    if (header.size < sizeof header)
        return NULL;
    struct perf_event_header *record = memory_new(1, header.size);
    copy_out(ring, tail, record, header.size);
    __atomic_store_n(&ring->control->data_tail, tail + header.size, __ATOMIC_RELEASE);
    return record;
}
