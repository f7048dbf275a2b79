#include "trace/follow/allocators.h"

#include "symbols/symbols.h"

#include <string.h>

static bool has_any(const char *symbol, const char *const *parts, bool at_start) {
    for (; *parts; parts++) {
        if (at_start ? strncmp(symbol, *parts, strlen(*parts)) == 0 : !!strstr(symbol, *parts))
            return true;
    }
    return false;
}

static bool is_wrapper(const char *symbol) {
    static const char *const helpers[] = {"strdup",   "strndup",   "xmalloc",
                                          "xcalloc",  "xrealloc",  "xstrdup",
                                          "g_malloc", "g_malloc0", "g_realloc"};
    // The C++ library, but for its const methods.
    static const char *const library[] = {"_ZSt", "_ZNSt", "_ZNSa", "_ZNSs", "_ZN9__gnu_cxx", NULL};
    // The programmer's own functions are inlined into these, and nothing calls a cold part.
    static const char *const exceptions[] = {"thread", "invoke", "__future_base", ".cold", NULL};
    if (has_any(symbol, library, true))
        return !has_any(symbol, exceptions, false);
    for (size_t i = 0; i < COUNT_OF(helpers); i++) {
        if (strstr(symbol, helpers[i]) && symbol_matches(symbol, helpers[i]))
            return true;
    }
    return false;
}

enum allocator allocator_named(const char *symbol) {
    static const struct {
        const char *name;
        enum allocator allocator;
    } functions[] = {
        {"malloc", ALLOCATOR_MALLOC},
        {"valloc", ALLOCATOR_MALLOC},
        {"pvalloc", ALLOCATOR_MALLOC},
        {"calloc", ALLOCATOR_CALLOC},
        {"realloc", ALLOCATOR_REALLOC},
        {"reallocarray", ALLOCATOR_REALLOCARRAY},
        {"memalign", ALLOCATOR_MEMALIGN},
        {"aligned_alloc", ALLOCATOR_MEMALIGN},
        {"posix_memalign", ALLOCATOR_POSIX_MEMALIGN},
        {"mmap", ALLOCATOR_MMAP},
        {"mmap64", ALLOCATOR_MMAP},
        {"free", ALLOCATOR_FREE},
        // C++'s new and new[]: plain, nothrow and aligned. Placement new allocates nothing.
        {"_Znwm", ALLOCATOR_MALLOC},
        {"_Znam", ALLOCATOR_MALLOC},
        {"_ZnwmRKSt9nothrow_t", ALLOCATOR_MALLOC},
        {"_ZnamRKSt9nothrow_t", ALLOCATOR_MALLOC},
        {"_ZnwmSt11align_val_t", ALLOCATOR_MALLOC},
        {"_ZnamSt11align_val_t", ALLOCATOR_MALLOC},
        {"_ZnwmSt11align_val_tRKSt9nothrow_t", ALLOCATOR_MALLOC},
        {"_ZnamSt11align_val_tRKSt9nothrow_t", ALLOCATOR_MALLOC},
        {"_ZdlPv", ALLOCATOR_FREE},
        {"_ZdaPv", ALLOCATOR_FREE},
        {"_ZdlPvm", ALLOCATOR_FREE},
        {"_ZdaPvm", ALLOCATOR_FREE},
    };
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        if (strcmp(symbol, functions[i].name) == 0)
            return functions[i].allocator;
    }
    return is_wrapper(symbol) ? ALLOCATOR_WRAPPER : ALLOCATOR_NONE;
}

void heap_block_made(struct thread *thread, uint64_t start, uint64_t length,
                     const struct block_origin *origin) {
    if (start && length)
        thread_tell(thread, (struct stream_event){STREAM_OBJECT, .start = start, .length = length,
                                                  .object = OBJECT_HEAP, .site = origin->site,
                                                  .target = origin->chain});
}

void heap_block_freed(struct thread *thread, uint64_t start) {
    if (start)
        thread_tell(thread, (struct stream_event){STREAM_OBJECT_END, .start = start});
}

static void resized(struct thread *thread, uint64_t before, uint64_t after, uint64_t length,
                    const struct block_origin *origin) {
    if (after || !length)
        heap_block_freed(thread, before);
    heap_block_made(thread, after, length, origin);
}

uint64_t allocator_size(enum allocator allocator, const uint64_t *arguments) {
    switch (allocator) {
    case ALLOCATOR_MALLOC:
        return arguments[0];
    case ALLOCATOR_CALLOC:
        return arguments[0] * arguments[1];
    case ALLOCATOR_REALLOCARRAY:
        return arguments[1] * arguments[2];
    case ALLOCATOR_POSIX_MEMALIGN:
        return arguments[2];
    default:
        return arguments[1];
    }
}

void allocator_returned(struct thread *thread, enum allocator allocator, const uint64_t *arguments,
                        uint64_t result, const struct block_origin *origin) {
    uint64_t size = allocator_size(allocator, arguments);
    switch (allocator) {
    case ALLOCATOR_MALLOC:
    case ALLOCATOR_CALLOC:
    case ALLOCATOR_MEMALIGN:
        heap_block_made(thread, result, size, origin);
        break;
    case ALLOCATOR_REALLOC:
    case ALLOCATOR_REALLOCARRAY:
        resized(thread, arguments[0], result, size, origin);
        break;
    case ALLOCATOR_POSIX_MEMALIGN:
        if ((int)result == 0)
            heap_block_made(thread, thread_read_word(thread, arguments[0]), size, origin);
        break;
    default:
        break;
    }
}
