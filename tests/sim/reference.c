// The reference model's threads, pages and instructions.
#include "sim/reference.h"

#include "support/test.h"

enum page_state {
    NOT_ANONYMOUS,
    FRESH,
    ONLY_READ,
    COPY_ON_WRITE,
    WRITTEN
};

enum {
    SMALL = 4096,
    HUGE = 2 << 20,
    IN_HUGE = HUGE / SMALL,
};

void ref_count(struct reference *ref, enum metric metric) {
    struct ref_thread *thread = ref->requester ?: ref->thread;
    thread->totals.count[metric] += thread->inside;
    ref->site->count[metric] += thread->inside;
}

static void increment(struct map *map, uint64_t key) {
    map_set(map, key, map_get(map, key) + 1);
}

static struct ref_process *process_of(struct reference *ref) {
    return &ref->processes[ref->thread->process];
}

static struct map *pages_of(struct reference *ref) {
    return &process_of(ref)->pages;
}

static bool mixes_pages(const struct reference *ref) {
    return ref->machine.huge != HUGE_NEVER && ref->machine.page < HUGE;
}

static bool in_one_mapping(const struct ref_process *process, uint64_t first) {
    for (uint64_t page = first; page < first + IN_HUGE; page++)
        if (!map_get(&process->pages, page) != !map_get(&process->pages, first) ||
            map_get(&process->advice, page) != map_get(&process->advice, first) ||
            map_get(&process->protection, page) != map_get(&process->protection, first) ||
            map_get(&process->made_huge, page) != map_get(&process->made_huge, first))
            return false;
    return true;
}

// The size that the page has, or would get if it were touched now.
static uint64_t size_of_page(struct reference *ref, uint64_t page) {
    const struct ref_process *process = process_of(ref);
    uint64_t first = page - page % IN_HUGE;
    if (!mixes_pages(ref) || map_get(&process->sizes, page))
        return map_get(&process->sizes, page) ?: SMALL;
    for (uint64_t other = first; other < first + IN_HUGE; other++)
        if (map_get(&process->sizes, other))
            return SMALL;
    uint64_t advice = map_get(&process->advice, page);
    bool wanted = ref->machine.huge == HUGE_ALWAYS ? advice != STREAM_SMALL_PAGES
                                                   : advice == STREAM_HUGE_PAGES;
    bool granted = map_get(&process->made_huge, page) || (wanted && map_get(&process->pages, page));
    return granted && in_one_mapping(process, first) ? HUGE : SMALL;
}

static void touch_page(struct reference *ref, uint64_t page, bool store) {
    uint64_t size = size_of_page(ref, page), count = size / SMALL, first = page - page % count;
    for (uint64_t i = map_get(&process_of(ref)->sizes, page) ? 0 : count; i--;)
        map_set(&process_of(ref)->sizes, first + i, size);
    enum page_state state = map_get(pages_of(ref), page);
    if (state != FRESH && !(store && (state == ONLY_READ || state == COPY_ON_WRITE)))
        return;
    for (uint64_t i = 0; i < count; i++)
        map_set(pages_of(ref), first + i, store ? WRITTEN : ONLY_READ);
    if (ref->thread->inside)
        increment(&ref->faults, page * REF_THREADS + ref->thread->process);
}

static uint64_t physical(struct reference *ref, uint64_t address, bool fetch) {
    const struct machine *machine = &ref->machine;
    uint64_t size = size_of_page(ref, address / SMALL), page = size == HUGE ? HUGE : machine->page;
    if (machine->zero_page && !fetch && map_get(pages_of(ref), address / 4096) == ONLY_READ)
        address = address % size - size;
    uint64_t mask = machine_has_byte_lines(machine) ? INT64_MAX : UINT64_MAX;
    if (!machine->random_placement)
        return address & mask;
    uint64_t frames = UINT64_MAX / page + 1, seed = machine->seed;
    unsigned half = number_log2(frames) / 2;
    uint64_t frame = (address / page + test_random(&seed)) % frames;
    frame = (frame ^ frame >> half) * 0xbf58476d1ce4e5b9 % frames;
    frame = (frame ^ frame >> half) * 0x94d049bb133111eb % frames;
    return ((frame ^ frame >> half) * page + address % page) & mask;
}

static bool hits_tlb(struct reference *ref, enum tlb_level level, uint64_t address) {
    struct ref_cache *tlb = &ref->thread->tlbs[level];
    if (!tlb->sets)
        return false;
    uint64_t page = address / ref->machine.page;
    // No small page's number, in the set of its own.
    if (size_of_page(ref, address / SMALL) == HUGE && !ref->machine.splits_huge)
        page = address / HUGE + ((uint64_t)1 << 63) / tlb->sets * tlb->sets;
    struct ref_way victim, *way = ref_cache_find(tlb, page);
    ref_count(ref, METRIC_TLB(level, TLB_ACCESSES));
    if (way) {
        ref_cache_hit(tlb, way);
        return true;
    }
    ref_count(ref, METRIC_TLB(level, TLB_MISSES));
    ref_cache_fill(tlb, page, &victim);
    return false;
}

static void look_up(struct reference *ref, uint64_t address, uint32_t size,
                    enum cache_metric kind) {
    const struct machine *machine = &ref->machine;
    bool fetch = kind == CACHE_FETCH_MISSES;
    enum cache_level first =
        fetch ? machine_first_fetch_level(machine) : machine_first_data_level(machine);
    uint32_t line = first == CACHE_LEVELS ? 16 : machine->caches[first].line;
    bool translated = !fetch || machine->tlbs[LEVEL_ITLB].entries ||
                      (machine->tlbs[LEVEL_STLB].entries && !machine->data_only);
    if (first == CACHE_LEVELS && !translated)
        return;
    ref->miss_kind = kind;
    if (!fetch && address % line + size > line)
        ref_count(ref, METRIC_SPLITS);
    for (uint32_t done = 0, piece; done < size; done += piece) {
        uint64_t at = address + done;
        piece = size - done < line - at % line ? size - done : line - at % line;
        if (translated && (!done || at % machine->page == 0) &&
            !hits_tlb(ref, fetch ? LEVEL_ITLB : LEVEL_DTLB, at))
            hits_tlb(ref, LEVEL_STLB, at);
        touch_page(ref, at / 4096, kind == CACHE_WRITE_MISSES);
        if (first != CACHE_LEVELS)
            ref_demand(ref, first, physical(ref, at, fetch), piece);
    }
}

static void control_all(struct reference *ref, enum cache_level level, bool clean) {
    for (struct ref_thread *thread = ref->threads; thread < ref->threads + REF_THREADS; thread++) {
        struct ref_level *state = ref_level_of(ref, thread, level);
        const struct ref_cache *both[] = {&state->cache, &state->victims};
        for (size_t n = 0; thread->alive && thread->process == ref->thread->process && n < 2; n++)
            for (size_t i = 0; i < (size_t)both[n]->sets * both[n]->ways; i++)
                if (both[n]->all[i].valid)
                    ref_control(ref, level, both[n]->all[i].line, clean);
    }
}

static void control(struct reference *ref, struct access access) {
    bool clean = access.kind == ACCESS_CLEAN || access.kind == ACCESS_CLEAN_ALL;
    for (enum cache_level level = 0; level < CACHE_LEVELS; level++) {
        const struct ref_cache *cache = &ref_level_of(ref, ref->thread, level)->cache;
        uint32_t line = ref->machine.caches[level].line;
        if (access.kind == ACCESS_CLEAN_ALL || access.kind == ACCESS_DISCARD_ALL) {
            control_all(ref, level, clean);
        } else {
            for (uint32_t i = 0; cache->sets && i < access.size; i++)
                ref_control(ref, level, physical(ref, access.address + i, false) / line, clean);
        }
    }
}

static void run_access(struct reference *ref, struct access access, bool repeated,
                       struct map *words) {
    if (access.kind > ACCESS_STORE) {
        control(ref, access);
        return;
    }
    bool store = access.kind == ACCESS_STORE;
    ref_count(ref, store ? METRIC_STORES : METRIC_LOADS);
    if (repeated)
        ref_count(ref, store ? METRIC_REP_STORES : METRIC_REP_LOADS);
    look_up(ref, access.address, access.size, store ? CACHE_WRITE_MISSES : CACHE_READ_MISSES);
    for (uint32_t i = 0; ref->thread->process == 0 && i < access.size; i++)
        map_set(repeated ? &ref->repeated_words : words, (access.address + i) / 8 * 8, 1);
}

static void on_step(struct stream_sink *sink, uint32_t thread, const struct stream_step *step) {
    struct reference *ref = (struct reference *)sink;
    ref->thread = &ref->threads[thread];
    ref->site = map_get_pointer(&ref->site_metrics, step->site.offset);
    if (!ref->site)
        map_set_pointer(&ref->site_metrics, step->site.offset,
                        ref->site = memory_new(1, sizeof *ref->site));
    if (step->length) {
        ref_count(ref, METRIC_INSTRUCTIONS);
        look_up(ref, step->site.address, step->length, CACHE_FETCH_MISSES);
    }
    struct map words = {0};
    for (uint64_t n = 0; n < (step->repeated ? step->repeats : 1); n++)
        for (uint32_t i = 0; i < step->access_count; i++) {
            struct access access = step->accesses[i];
            access.address += n * step->stride;
            run_access(ref, access, step->repeated, &words);
        }
    map_each (word, &words)
        increment(&ref->word_hits, word->key);
    map_free(&words);
    if (++ref->time % 64 == 0)
        ref_check_inclusion(ref);
}

static void level_start(struct reference *ref, struct ref_level *state, enum cache_level level) {
    const struct machine_cache *rules = &ref->machine.caches[level];
    if (!machine_has_cache(&ref->machine, level))
        return;
    state->cache = ref_cache_new(machine_cache_sets(rules), machine_cache_ways(rules),
                                 rules->policy, ref->machine.seed);
    state->shadow = ref_cache_new(1, rules->size / rules->line, POLICY_LRU, 0);
    if (rules->victims)
        state->victims = ref_cache_new(1, rules->victims, POLICY_LRU, 0);
}

#define PAGE_MAPS(process)                                                                         \
    {                                                                                              \
        &(process)->advice, &(process)->protection, &(process)->made_huge, &(process)->sizes,      \
            &(process)->pages                                                                      \
    }

static void forget_pages(struct ref_process *process) {
    struct map *maps[] = PAGE_MAPS(process);
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        map_free(maps[i]);
}

static void start_thread(struct reference *ref, const struct stream_event *event) {
    struct ref_thread *thread = &ref->threads[event->thread];
    *thread =
        (struct ref_thread){.alive = true, .inside = !ref->has_region, .process = event->process};
    for (enum cache_level level = 0; level < LEVEL_L3; level++)
        level_start(ref, &thread->levels[level], level);
    for (enum tlb_level level = 0; level < TLB_LEVELS; level++) {
        const struct machine_tlb *tlb = &ref->machine.tlbs[level];
        if (tlb->entries)
            thread->tlbs[level] =
                ref_cache_new(tlb->entries / machine_tlb_ways(tlb), machine_tlb_ways(tlb),
                              tlb->policy, ref->machine.seed);
    }
    struct ref_process *process = &ref->processes[event->process];
    struct ref_process *parent = &ref->processes[ref->threads[event->parent].process];
    if (process == parent && event->thread)
        return;
    level_start(ref, &process->l3, LEVEL_L3);
    map_each (page, &parent->pages)
        if (page->value == WRITTEN)
            page->value = COPY_ON_WRITE;
    struct map *from[] = PAGE_MAPS(parent), *to[] = PAGE_MAPS(process);
    for (size_t i = 0; i < COUNT_OF(from); i++)
        map_each (page, from[i])
            map_set(to[i], page->key, page->value);
}

// A huge page lasts while it is whole, aligned and in one mapping. `kept` is false if the event
// has taken or replaced the pages from `first` to `past`.
static void split_pages(struct ref_process *process, uint64_t first, uint64_t past, bool kept) {
    for (uint64_t start = first - first % IN_HUGE; start < past; start += IN_HUGE) {
        bool whole =
            kept ? in_one_mapping(process, start) : start >= first && start + IN_HUGE <= past;
        for (uint64_t page = start; !whole && page < start + IN_HUGE; page++)
            if (map_get(&process->sizes, page))
                map_set(&process->sizes, page, SMALL);
    }
}

static void advise(struct ref_process *process, const struct stream_event *event) {
    uint64_t first = event->start / SMALL, past = first + event->length / SMALL;
    for (uint64_t page = first; page < past; page++)
        if (event->kind == STREAM_PROTECT)
            map_set(&process->protection, page, event->target);
        else
            map_set(&process->advice, page, event->kind);
    split_pages(process, first, past, true);
}

static void move_pages(struct ref_process *process, const struct stream_event *event) {
    uint64_t from = event->start / SMALL, to = event->target / SMALL, count = event->length / SMALL;
    struct map *maps[] = PAGE_MAPS(process);
    split_pages(process, from, from + count, false);
    split_pages(process, to, to + count, false);
    for (uint64_t i = 0; i < count; i++) {
        if ((to - from) % IN_HUGE && map_get(&process->sizes, from + i))
            map_set(&process->sizes, from + i, SMALL);
        for (size_t n = 0; n < COUNT_OF(maps); n++) {
            map_set(maps[n], to + i, map_get(maps[n], from + i));
            map_set(maps[n], from + i, 0);
        }
    }
}

static void change_pages(struct ref_process *process, const struct stream_event *event) {
    uint64_t first = event->start / SMALL, past = first + event->length / SMALL;
    bool maps = event->kind == STREAM_MAP, inherits = maps && event->target;
    uint64_t advice = inherits ? map_get(&process->advice, event->target / SMALL) : 0;
    uint64_t protection = inherits ? map_get(&process->protection, event->target / SMALL) : 0;
    split_pages(process, first, past, false);
    for (uint64_t page = first; page < past; page++) {
        bool anonymous = maps ? event->anonymous
                              : event->kind == STREAM_DISCARD && map_get(&process->pages, page);
        map_set(&process->pages, page, anonymous ? FRESH : NOT_ANONYMOUS);
        map_set(&process->sizes, page, 0);
        if (event->kind != STREAM_DISCARD)
            map_set(&process->made_huge, page, event->kind == STREAM_MADE_HUGE);
        if (maps || event->kind == STREAM_UNMAP) {
            map_set(&process->advice, page, advice);
            map_set(&process->protection, page, protection);
        }
    }
}

static void on_event(struct stream_sink *sink, const struct stream_event *event) {
    struct reference *ref = (struct reference *)sink;
    ref->thread = &ref->threads[event->thread];
    if (event->kind == STREAM_THREAD_START)
        start_thread(ref, event);
    else if (event->kind == STREAM_THREAD_END)
        ref->thread->alive = false;
    else if (event->kind == STREAM_REGION)
        ref->has_region = true;
    else if (event->kind == STREAM_REGION_ENTER || event->kind == STREAM_REGION_LEAVE)
        ref->thread->inside = event->kind == STREAM_REGION_ENTER;
    else if (event->kind == STREAM_EXEC)
        forget_pages(process_of(ref));
    else if (event->kind == STREAM_MOVE)
        move_pages(process_of(ref), event);
    else if ((event->kind >= STREAM_MAP && event->kind <= STREAM_DISCARD) ||
             (event->kind == STREAM_MADE_HUGE && mixes_pages(ref)))
        change_pages(process_of(ref), event);
    else if (event->kind >= STREAM_HUGE_PAGES && mixes_pages(ref))
        advise(process_of(ref), event);
}

// The tests keep a block's arrays alive until they define its number again.
static void on_define(struct stream_sink *sink, const struct stream_block *block) {
    *vector_reach(&((struct reference *)sink)->blocks, block->number) = *block;
}

static void on_forget(struct stream_sink *sink, uint32_t number) {
    (void)sink, (void)number;
}

static const uint64_t *on_records(struct stream_sink *sink, uint32_t thread, const uint64_t *words,
                                  const uint64_t *end) {
    const struct stream_block *blocks = ((struct reference *)sink)->blocks.items;
    for (; words < end; words += blocks[*words].record_words)
        stream_block_expand(&blocks[*words], words, sink, thread);
    return words;
}

struct reference *reference_new(const struct machine *machine) {
    struct reference *ref = memory_new(1, sizeof *ref);
    ref->sink = (struct stream_sink){on_event, on_step, on_define, on_forget, on_records};
    ref->machine = *machine;
    return ref;
}

static void level_free(struct ref_level *level) {
    free(level->cache.all);
    free(level->shadow.all);
    free(level->victims.all);
    map_free(&level->demanded);
    map_free(&level->invalidated);
    vector_free(&level->alerts);
}

void reference_delete(struct reference *ref) {
    for (size_t i = 0; i < REF_THREADS; i++) {
        for (enum cache_level level = 0; level < LEVEL_L3; level++)
            level_free(&ref->threads[i].levels[level]);
        for (enum tlb_level level = 0; level < TLB_LEVELS; level++)
            free(ref->threads[i].tlbs[level].all);
        map_free(&ref->threads[i].shared);
        level_free(&ref->processes[i].l3);
        forget_pages(&ref->processes[i]);
    }
    map_each (site, &ref->site_metrics)
        free((void *)(uintptr_t)site->value);
    map_free(&ref->site_metrics);
    map_free(&ref->faults);
    map_free(&ref->word_hits);
    map_free(&ref->repeated_words);
    vector_free(&ref->blocks);
    free(ref);
}
