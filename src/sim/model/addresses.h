// Lines and pages of an access, and the physical address that the caches see.
#pragma once

#include "sim/machine/machine.h"

// The unit of page faults and of prefetching, whatever the machine's pages. No line is larger.
enum {
    SMALL_PAGE_SHIFT = 12,
    SMALL_PAGE = 1 << SMALL_PAGE_SHIFT,
};

// How many of the `size` bytes at `address` lie in its line or page.
static inline uint32_t first_piece(uint64_t address, uint32_t size, unsigned shift) {
    uint64_t room = ((uint64_t)1 << shift) - (address & (((uint64_t)1 << shift) - 1));
    return size < room ? size : (uint32_t)room;
}

// How many more lines or pages than one those bytes touch.
static inline uint32_t further_pieces(uint64_t address, uint32_t size, unsigned shift) {
    return (uint32_t)(((address & (((uint64_t)1 << shift) - 1)) + size - 1) >> shift);
}

// A TLB's key for a page is its number. Those of huge pages count from `first_huge`, which is past
// all others and falls in set 0 of every TLB; or is 0, if the machine has one size of page.
struct page_keys {
    unsigned shift;
    uint64_t first_huge;
};

static inline bool page_key_is_huge(struct page_keys keys, uint64_t key) {
    return keys.first_huge && key >= keys.first_huge;
}

static inline uint64_t page_key_address(struct page_keys keys, uint64_t key) {
    return page_key_is_huge(keys, key) ? (key - keys.first_huge) << MACHINE_HUGE_SHIFT
                                       : key << keys.shift;
}

struct placement {
    unsigned page_shift; // 0 leaves addresses as they are
    uint64_t salt;
};

static inline struct placement placement_of(const struct machine *machine) {
    uint64_t seed = machine->seed;
    return (struct placement){machine->random_placement ? number_log2(machine->page) : 0,
                              number_random(&seed)};
}

// A bijection on page numbers, so that no two pages share a frame.
static inline uint64_t placement_apply(struct placement placement, uint64_t address) {
    if (!placement.page_shift)
        return address;
    unsigned shift = placement.page_shift, half = (64 - shift) / 2;
    uint64_t mask = UINT64_MAX >> shift, frame = ((address >> shift) + placement.salt) & mask;
    frame = (frame ^ frame >> half) * 0xbf58476d1ce4e5b9 & mask;
    frame = (frame ^ frame >> half) * 0x94d049bb133111eb & mask;
    return (frame ^ frame >> half) << shift | (address & (((uint64_t)1 << shift) - 1));
}

static inline uint64_t placement_undo(struct placement placement, uint64_t address) {
    if (!placement.page_shift)
        return address;
    unsigned shift = placement.page_shift, half = (64 - shift) / 2;
    uint64_t mask = UINT64_MAX >> shift, frame = address >> shift;
    frame = (frame ^ frame >> half ^ frame >> 2 * half) * 0x319642b2d24d8ec3 & mask;
    frame = (frame ^ frame >> half ^ frame >> 2 * half) * 0x96de1b173f119089 & mask;
    frame = (frame ^ frame >> half ^ frame >> 2 * half) - placement.salt;
    return frame << shift | (address & (((uint64_t)1 << shift) - 1));
}
