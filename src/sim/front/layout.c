#include "sim/front/layout.h"

enum {
    MOST_PREDICTED_SLOTS = 1 << 22, // compiled code reaches their arrays by 32-bit displacements
    MOST_FILTER_SETS = 64,
    MOST_FILTER_WAYS = 8,
};

// A queue cannot wait for an answer, and its requests are not cut into pieces. The rules that are
// only for exercises are left out of its loops too.
static bool must_be_direct(const struct machine *machine) {
    bool direct = machine_has_inclusion(machine, INCLUSION_INCLUSIVE) ||
                  machine_has_inclusion(machine, INCLUSION_EXCLUSIVE) ||
                  machine->write_backs != WRITE_BACKS_QUIET ||
                  machine->protocol != PROTOCOL_INVALIDATE || machine_has_byte_lines(machine);
    for (enum cache_level level = 0; level < CACHE_LEVELS; level++) {
        enum cache_level below = machine_level_below(machine, level);
        if (!machine_has_cache(machine, level))
            continue;
        direct |= machine->caches[level].victims != 0;
        direct |= below < CACHE_LEVELS && machine->caches[below].line < machine->caches[level].line;
        direct |= level >= LEVEL_L2 && (level == machine_first_data_level(machine) ||
                                        level == machine_first_fetch_level(machine));
    }
    return direct;
}

// Placement changes nothing in a cache whose sets are chosen within the page.
static bool first_levels_ignore_placement(const struct machine *machine) {
    bool ignore = !must_be_direct(machine) && !machine_mixes_pages(machine);
    for (enum cache_level level = 0; level < LEVEL_L2; level++) {
        uint64_t span = (uint64_t)shape_of_cache(machine, level).sets * machine->caches[level].line;
        ignore &= !span || machine->page % span == 0;
    }
    return ignore;
}

static bool can_be_filtered(const struct machine *machine) {
    struct level_form form = level_form_of(machine, LEVEL_L1D);
    struct cache_shape shape = shape_of_cache(machine, LEVEL_L1D);
    bool can = form.bare && shape_form(shape, false).ranked && !machine->unified &&
               !machine->random_placement;
    for (enum cache_level level = LEVEL_L2; level < CACHE_LEVELS; level++)
        can &= machine->caches[level].prefetch == PREFETCH_NONE;
    return can;
}

// A shared front end counts no traffic to memory, and has no future.
static bool must_be_alone(const struct machine *machine) {
    bool alone = must_be_direct(machine) || machine_has_policy(machine, POLICY_OPT);
    for (enum cache_level level = 0; level < LEVEL_L2; level++)
        alone |= machine_level_below(machine, level) == CACHE_LEVELS &&
                 !level_form_of(machine, level).queued;
    return alone;
}

bool layout_can_share(const struct machine *a, const struct machine *b, bool filtered) {
    struct machine like_a = *b;
    for (enum cache_level level = LEVEL_L2; level < CACHE_LEVELS; level++) {
        like_a.caches[level] = a->caches[level];
        like_a.caches[level].line = b->caches[level].line;
    }
    if (filtered && can_be_filtered(a) && can_be_filtered(b)) {
        like_a.caches[LEVEL_L1D].size = a->caches[LEVEL_L1D].size;
        like_a.caches[LEVEL_L1D].ways = a->caches[LEVEL_L1D].ways;
    } else if (filtered) {
        return false;
    }
    if (first_levels_ignore_placement(a) && first_levels_ignore_placement(b))
        like_a.random_placement = a->random_placement;
    return !must_be_alone(a) && !must_be_alone(b) && machine_equal(a, &like_a);
}

// An L1D that filters those of all the machines, if they differ. Returns whether they do.
static bool choose_filter(struct machine *front, const struct machine *machines, size_t count) {
    struct machine_cache *l1d = &front->caches[LEVEL_L1D];
    uint32_t sets = MOST_FILTER_SETS, ways = MOST_FILTER_WAYS;
    bool differ = false;
    for (size_t i = 0; i < count; i++) {
        struct cache_shape shape = shape_of_cache(&machines[i], LEVEL_L1D);
        differ |= machines[i].caches[LEVEL_L1D].size != l1d->size ||
                  machines[i].caches[LEVEL_L1D].ways != l1d->ways;
        sets |= shape.sets;
        ways = shape.ways < ways ? shape.ways : ways;
    }
    if (differ) {
        l1d->size = (uint64_t)(sets & -sets) * ways * l1d->line;
        l1d->ways = ways;
    }
    return differ;
}

// A prediction needs a TLB. Where a machine has none, one that the result ignores keeps it fast.
static void add_tlbs(struct machine *machine) {
    for (enum tlb_level level = LEVEL_ITLB; level <= LEVEL_DTLB; level++)
        if (!machine->tlbs[level].entries && !machine->tlbs[LEVEL_STLB].entries)
            machine->tlbs[level] =
                (struct machine_tlb){.entries = level == LEVEL_DTLB ? 1024 : 256, .ways = 4};
}

static bool can_predict(struct cache_shape shape) {
    return shape.sets && shape.policy != POLICY_OPT &&
           (shape.policy == POLICY_LRU || shape.ways <= CACHE_MAX_SCANNED_WAYS);
}

static bool repeats_matter(enum policy policy) {
    return policy_counts_second_use(policy) || policy == POLICY_OPT;
}

// True if data cannot disturb the fetch side, and a second use of a line is as good as the first.
static bool can_merge_fetches(const struct machine *machine) {
    const struct machine_cache *l1i = &machine->caches[LEVEL_L1I];
    const struct machine_tlb *itlb = &machine->tlbs[LEVEL_ITLB];
    return machine_has_cache(machine, LEVEL_L1I) && !repeats_matter(l1i->policy) &&
           l1i->prefetch == PREFETCH_NONE && itlb->entries && !repeats_matter(itlb->policy) &&
           !machine_has_inclusion(machine, INCLUSION_INCLUSIVE);
}

static void plan_lines(struct layout *layout, const struct machine *machine) {
    for (enum cache_level level = 0; level < CACHE_LEVELS; level++) {
        if (!machine_has_cache(machine, level))
            continue;
        unsigned shift = number_log2(layout->line[level] = machine->caches[level].line);
        shift = machine->caches[level].prefetch == PREFETCH_NONE ? shift : SMALL_PAGE_SHIFT;
        if (level < LEVEL_L3 && shift > layout->coherence_shift)
            layout->coherence_shift = shift;
    }
}

static void plan_huge_pages(struct layout *layout, const struct machine *machine) {
    uint64_t period = 1, far = (uint64_t)1 << 62;
    for (enum tlb_level level = 0; level < TLB_LEVELS; level++)
        period *= machine->tlbs[level].entries ? shape_of_tlb(machine, level).sets : 1;
    layout->first_huge_page = far - far % period;
    layout->huge_mask = MACHINE_HUGE_PAGE / machine->page - 1;
}

void layout_plan(struct front_end *front, const struct machine *machines, size_t count, bool why) {
    struct machine *machine = &front->machine;
    struct layout *layout = &front->layout;
    const struct lookup_log *log = front->extras.log;
    *machine = machines[0];
    add_tlbs(machine);
    *layout = (struct layout){
        .first_level = {machine_first_data_level(machine), machine_first_fetch_level(machine)},
        .page_shift = number_log2(machine->page),
        .address_mask = machine_has_byte_lines(machine) ? INT64_MAX : UINT64_MAX,
        .interprets =
            log || machine_has_policy(machine, POLICY_OPT) || machine_has_byte_lines(machine),
        .translates_fetches = machine_translates_fetches(machine),
        .direct = front->observed || log || must_be_direct(machine),
        .filtered = choose_filter(machine, machines, count),
        .used_slots = 2 * AGE_LANES,
        .merge_fetches = can_merge_fetches(machine) && !(log && log->observer->hears_fetches),
    };
    layout->ignores_fetches =
        layout->first_level[SIDE_FETCH] == CACHE_LEVELS && !machine_translates_fetches(machines);
    if (layout->direct || !first_levels_ignore_placement(machine))
        layout->placement = placement_of(machine);
    for (size_t i = 0; i < count; i++)
        plan_lines(layout, &machines[i]);
    for (enum side side = 0; side < SIDES; side++) {
        enum cache_level level = layout->first_level[side];
        struct cache_shape tlb = shape_of_tlb(machine, tlb_of_side(side));
        layout->first_shift[side] = level < CACHE_LEVELS         ? number_log2(layout->line[level])
                                    : machine->page < SMALL_PAGE ? layout->page_shift
                                                                 : SMALL_PAGE_SHIFT;
        layout->predicts[side] = level < LEVEL_L2 && can_predict(shape_of_cache(machine, level)) &&
                                 can_predict(tlb) && layout->first_shift[side] &&
                                 !(log && (side == SIDE_DATA || log->observer->hears_fetches));
        layout->used_slots +=
            shape_slot_count(tlb) + shape_slot_count(shape_of_cache(machine, cache_of_side(side)));
    }
    layout->slot_count =
        layout->used_slots > COMMON_SLOTS ? (layout->used_slots + 7) / 8 * 8 : COMMON_SLOTS;
    if (layout->slot_count > MOST_PREDICTED_SLOTS)
        layout->predicts[SIDE_DATA] = layout->predicts[SIDE_FETCH] = false;
    if (layout->first_shift[SIDE_DATA] > layout->coherence_shift)
        layout->coherence_shift = layout->first_shift[SIDE_DATA];
    layout->mixes_pages = machine_mixes_pages(machine);
    if (layout->mixes_pages && !machine->splits_huge)
        plan_huge_pages(layout, machine);
    layout->pages_drop_predictions =
        !layout->huge_mask && layout->page_shift - layout->first_shift[SIDE_DATA] <= 6;
    layout->merge_fetches_by_set = layout->merge_fetches && !layout->placement.page_shift && !why;
}
