#include "sim/cache/future.h"

#include "base/map.h"
#include "base/vector.h"

#include <assert.h>

enum {
    BYTES_FOR_A_LINE = 128, // in two maps that may be a quarter full
};

// Lookups are numbered from 1.
struct future {
    struct futures *futures;
    unsigned depth;
    VECTOR(uint32_t) next; // by lookup: the next one of the same line
    struct map first;      // by line
    struct map current;    // by line: while learning, its latest lookup, and afterwards its next
    size_t position;
};

struct futures {
    struct level_futures {
        VECTOR(struct future *) all;
        size_t taken;
    } of_level[CACHE_LEVELS + TLB_LEVELS];
    unsigned learning; // the depth
    struct future_memory *memory;
};

static unsigned depth_of_cache(enum cache_level level) {
    return level < LEVEL_L2 ? 0 : level - LEVEL_L1D;
}

static unsigned depth_of_tlb(enum tlb_level level) {
    return level == LEVEL_STLB;
}

struct futures *futures_new(struct future_memory *memory) {
    return memory_copy(&(struct futures){.memory = memory}, 1, sizeof(struct futures));
}

void futures_delete(struct futures *futures) {
    for (size_t i = 0; futures && i < COUNT_OF(futures->of_level); i++) {
        vector_each (future, &futures->of_level[i].all) {
            vector_free(&(*future)->next);
            map_free(&(*future)->first);
            map_free(&(*future)->current);
            free(*future);
        }
        vector_free(&futures->of_level[i].all);
    }
    free(futures);
}

bool futures_needed(const struct machine *machine, unsigned depth) {
    bool needed = false;
    for (enum cache_level level = 0; level < CACHE_LEVELS; level++)
        needed |= depth_of_cache(level) == depth && machine_has_cache(machine, level) &&
                  machine->caches[level].policy == POLICY_OPT;
    for (enum tlb_level level = 0; level < TLB_LEVELS; level++)
        needed |= depth_of_tlb(level) == depth && machine->tlbs[level].entries &&
                  machine->tlbs[level].policy == POLICY_OPT;
    return needed;
}

void futures_rewind(struct futures *futures, unsigned depth) {
    futures->learning = depth;
    for (size_t i = 0; i < COUNT_OF(futures->of_level); i++) {
        futures->of_level[i].taken = 0;
        vector_each (future, &futures->of_level[i].all) {
            map_free(&(*future)->current);
            (*future)->position = 0;
        }
    }
}

static struct future *take(struct futures *futures, size_t index, unsigned depth) {
    struct level_futures *level = &futures->of_level[index];
    struct future **future = vector_reach(&level->all, level->taken);
    level->taken++;
    if (!*future)
        *future = memory_copy(&(struct future){futures, .depth = depth}, 1, sizeof **future);
    return *future;
}

struct future *future_of_cache(struct futures *futures, enum cache_level level) {
    return take(futures, level, depth_of_cache(level));
}

struct future *future_of_tlb(struct futures *futures, enum tlb_level level) {
    return take(futures, CACHE_LEVELS + level, depth_of_tlb(level));
}

static void learn(struct future *future, uint64_t line) {
    uint64_t latest = map_get(&future->current, line);
    vector_push(&future->next, UINT32_MAX);
    if (latest)
        future->next.items[latest - 1] = (uint32_t)future->next.count;
    else
        map_set(&future->first, line, future->next.count);
    map_set(&future->current, line, future->next.count);
    struct future_memory *memory = future->futures->memory;
    memory->bytes += sizeof(uint32_t) + (latest ? 0 : BYTES_FOR_A_LINE);
    memory->exceeded = memory->bytes > FUTURES_MAX_BYTES;
}

void future_advance(struct future *future, uint64_t line) {
    const struct futures *futures = future->futures;
    if (future->depth < futures->learning) {
        assert(future->position < future->next.count);
        map_set(&future->current, line, future->next.items[future->position++]);
    } else if (future->depth == futures->learning && !futures->memory->exceeded) {
        learn(future, line);
    }
}

uint32_t future_next_lookup(const struct future *future, uint64_t line) {
    if (future->depth >= future->futures->learning)
        return UINT32_MAX;
    uint64_t next = map_get(&future->current, line) ?: map_get(&future->first, line);
    return next ? (uint32_t)next : UINT32_MAX;
}
