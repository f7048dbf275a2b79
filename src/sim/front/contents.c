#include "sim/front/contents.h"

#include "sim/front/snooping.h"

static void report(struct core *core, struct cache *cache, struct page_keys keys,
                   struct observed_contents *contents) {
    if (!cache || !cache->sets || (uint64_t)cache->sets * cache->ways > OBSERVED_MOST_LINES)
        return;
    bool has_states = core->front->machine.protocol != PROTOCOL_INVALIDATE && !contents->is_tlb &&
                      contents->level < LEVEL_L3;
    contents->sets = cache->sets;
    contents->ways = cache->ways;
    struct observed_way *next = contents->all;
    for (uint32_t index = 0; index < cache->sets; index++) {
        struct set set = cache_set(cache, index, ANY_CACHE);
        for (uint32_t way = 0; way < set.ways; way++, next++) {
            *next = (struct observed_way){set.tags[way], set.flags[way] & LINE_DIRTY,
                                          page_key_is_huge(keys, ~set.tags[way]), 0,
                                          page_key_address(keys, ~set.tags[way])};
            if (next->valid && has_states)
                next->state = snoop_state(core, next->address);
        }
    }
    struct lookup_observer *observer = core->front->extras.log->observer;
    observer->contents(observer, contents);
}

void contents_report(struct core *core) {
    const struct lookup_log *log = core->front->extras.log;
    if (!log || !log->observer->contents || !core->counting)
        return;
    struct observed_contents contents = {.thread = core->thread, .is_tlb = true};
    for (contents.level = 0; contents.level < TLB_LEVELS; contents.level++)
        if (log->machine->tlbs[contents.level].entries)
            report(core,
                   contents.level == LEVEL_STLB
                       ? back_thread_stlb(core->back)
                       : &core->tlbs[contents.level == LEVEL_DTLB ? SIDE_DATA : SIDE_FETCH],
                   log->keys, &contents);
    contents.is_tlb = false;
    for (contents.level = 0; contents.level < CACHE_LEVELS; contents.level++) {
        struct level *level = core_level(core, contents.level);
        if (!level)
            continue;
        contents.is_victim_cache = false;
        struct page_keys lines = {level->shift, 0};
        report(core, &level->cache, lines, &contents);
        contents.is_victim_cache = true;
        report(core, level->victim_cache, lines, &contents);
    }
}
