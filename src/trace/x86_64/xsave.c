#include "trace/x86_64/xsave.h"

#include <cpuid.h>
#include <pthread.h>

enum {
    FIRST_EXTENDED = 2,
    COMPONENTS = 63,
    LEGACY_AND_HEADER = 576
};

static struct {
    uint32_t size, offset;
    bool aligned;
} components[COMPONENTS];

static void read_components(void) {
    unsigned a, b, c, d;
    __cpuid(1, a, b, c, d);
    if (!(c & bit_OSXSAVE))
        return;
    __asm__("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
    uint64_t enabled = a | (uint64_t)d << 32;
    for (unsigned i = FIRST_EXTENDED; i < COMPONENTS; i++) {
        if (!(enabled >> i & 1))
            continue;
        __cpuid_count(0xd, i, components[i].size, components[i].offset, c, d);
        components[i].aligned = c & 2;
    }
}

static void load_components(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_components);
}

uint32_t xsave_size(uint64_t wanted, bool compact) {
    load_components();
    uint32_t end = LEGACY_AND_HEADER;
    for (unsigned i = FIRST_EXTENDED; i < COMPONENTS; i++) {
        if (!(wanted >> i & 1) || !components[i].size)
            continue;
        uint32_t next = components[i].aligned ? (end + 63) & ~63u : end;
        uint32_t reach = (compact ? next : components[i].offset) + components[i].size;
        end = reach > end ? reach : end;
    }
    return end;
}

uint32_t xsave_offset(enum xsave_component component) {
    load_components();
    return components[component].offset;
}
