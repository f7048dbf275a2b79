// The functions that give out and take back heap blocks, and what their arguments mean.
#pragma once

#include "trace/follow/tracee.h"

enum allocator {
    ALLOCATOR_NONE,
    ALLOCATOR_MALLOC,
    ALLOCATOR_CALLOC,
    ALLOCATOR_REALLOC,
    ALLOCATOR_REALLOCARRAY,
    ALLOCATOR_MEMALIGN,
    ALLOCATOR_POSIX_MEMALIGN, // its result is in memory
    ALLOCATOR_MMAP,           // its block comes from the system call
    ALLOCATOR_FREE,
    ALLOCATOR_WRAPPER, // it allocates for its caller, as std::vector and xmalloc do
};

enum allocator allocator_named(const char *symbol);

// How many bytes a call asks for.
uint64_t allocator_size(enum allocator allocator, const uint64_t *arguments);

struct block_origin {
    struct stream_site site;
    uint32_t chain; // see callers.h
};

// Tells the sink of the blocks that a call has made and ended.
void allocator_returned(struct thread *thread, enum allocator allocator, const uint64_t *arguments,
                        uint64_t result, const struct block_origin *origin);
void heap_block_made(struct thread *thread, uint64_t start, uint64_t length,
                     const struct block_origin *origin);
void heap_block_freed(struct thread *thread, uint64_t start);
