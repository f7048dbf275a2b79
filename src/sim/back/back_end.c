#include "sim/back/back_end.h"

#include "sim/back/filter.h"

#include <assert.h>

enum {
    // A filtered L1D saves the next one most of its work, so a smaller share is not worth a CPU.
    LEAST_IN_SHARE = 4,
};

struct back_end {
    struct machine machine;
    size_t share;
    const struct back_end *filter; // whose L1D filters this one's; NULL for the front end's
    struct placement placement;
    level_pass *passes[CACHE_LEVELS];
    tlb_pass *pass_pages;
    struct requests queues[CACHE_LEVELS]; // what each level sent last
    uint64_t now;
    char apart[64]; // from the next, which another thread may be writing
};

struct back_ends {
    struct back_end_plan plan;
    size_t shares;
    size_t *order; // each machine after its filter
    struct back_end all[];
};

struct shared_l3 {
    struct level level;
    size_t threads;
};

struct back_thread {
    struct back_ends *backs;
    struct private_levels {
        struct level *levels[CACHE_LEVELS]; // NULL where the back end has none
        struct level l1d, l2;
        struct shared_l3 *l3;
        struct cache stlb;
        struct totals totals;
    } of_machine[];
};

static uint64_t l1d_size(const struct back_end *back) {
    return back->machine.caches[LEVEL_L1D].size;
}

// Small caches miss the most, so dealing by size gives each share as much work.
static void deal(struct back_ends *backs) {
    assert(backs->shares);
    for (size_t i = 0; i < backs->plan.count; i++) {
        size_t place = i;
        for (; place && l1d_size(&backs->all[backs->order[place - 1]]) > l1d_size(&backs->all[i]);
             place--)
            backs->order[place] = backs->order[place - 1];
        backs->order[place] = i;
    }
    for (size_t i = 0; i < backs->plan.count; i++) {
        struct back_end *back = &backs->all[backs->order[i]];
        back->share = i % backs->shares;
        for (size_t j = back->share; backs->plan.filtered && j < i; j += backs->shares)
            if (can_filter(&backs->all[backs->order[j]].machine, &back->machine))
                back->filter = &backs->all[backs->order[j]];
    }
}

struct back_ends *back_ends_new(const struct back_end_plan *plan) {
    struct back_ends *backs = memory_new(1, sizeof *backs + plan->count * sizeof *backs->all);
    size_t shares =
        plan->filtered ? (plan->count + LEAST_IN_SHARE - 1) / LEAST_IN_SHARE : plan->count;
    backs->plan = *plan;
    backs->shares = shares < plan->cpus ? shares : plan->cpus;
    backs->order = memory_new(plan->count, sizeof *backs->order);
    for (size_t i = 0; i < plan->count; i++) {
        struct back_end *back = &backs->all[i];
        back->machine = plan->machines[i];
        back->placement = plan->places ? placement_of(&back->machine) : (struct placement){0};
        back->passes[LEVEL_L1D] = filtered_pass(plan->vectors);
        back->pass_pages = pass_for_tlb(&back->machine, plan->vectors && !plan->extras.log);
        size_t room = plan->most_requests;
        for (enum cache_level level = LEVEL_L1D; level < CACHE_LEVELS; level++) {
            if (level > LEVEL_L1D) {
                back->passes[level] = pass_for_level(&back->machine, level, plan->vectors,
                                                     !i && plan->extras.set_misses);
                room *= back->machine.caches[level].prefetch ? MOST_REQUESTS : 3;
            }
            back->queues[level].start =
                (struct request *)memory_new(2 * room + 2, sizeof(struct request)) + 1;
        }
    }
    deal(backs);
    return backs;
}

void back_ends_delete(struct back_ends *backs) {
    for (size_t i = 0; i < backs->plan.count; i++)
        for (enum cache_level level = LEVEL_L1D; level < CACHE_LEVELS; level++)
            free(backs->all[i].queues[level].start - 1);
    free(backs->order);
    free(backs);
}

size_t back_ends_shares(const struct back_ends *backs) {
    return backs->shares;
}

static struct requests place(struct back_end *back, struct requests requests) {
    struct requests placed = {back->queues[LEVEL_L1D].start, back->queues[LEVEL_L1D].start};
    for (; requests.start < requests.end; requests.start++, placed.end++) {
        *placed.end = *requests.start;
        placed.end->address = placement_apply(back->placement, placed.end->address);
    }
    return placed;
}

static void pass_down(struct back_end *back, struct private_levels *own, struct requests requests,
                      struct pass *pass) {
    for (enum cache_level level = LEVEL_L1D; level < CACHE_LEVELS; level++) {
        if (!own->levels[level])
            continue;
        pass->demand.next = back->queues[level].start;
        if (requests.start < requests.end)
            back->passes[level](own->levels[level], pass, requests);
        back->queues[level].end = pass->demand.next;
        requests = back->queues[level];
    }
}

void back_ends_serve(struct back_ends *backs, size_t share, const struct miss_segment *segment) {
    for (size_t i = share; i < backs->plan.count; i += backs->shares) {
        size_t machine = backs->order[i];
        struct back_end *back = &backs->all[machine];
        struct private_levels *own = &segment->thread->of_machine[machine];
        struct tallies *tallies = backs->plan.tallies ? backs->plan.tallies[machine] : NULL;
        struct accounts accounts = {segment->counting ? &own->totals : NULL, tallies, NO_TALLY,
                                    backs->plan.observed};
        struct pass pass = {
            {accounts, .now = back->now}, segment->tally_count, backs->plan.extras.log};
        if (!machine && segment->counting && segment->stack_tally != own->totals.stack_tally)
            totals_switch_stack(&own->totals, segment->stack_tally);
        struct requests lines = back->filter ? back->filter->queues[LEVEL_L1D] : segment->lines;
        pass_down(back, own, back->placement.page_shift ? place(back, lines) : lines, &pass);
        if (own->stlb.memory && segment->pages.start < segment->pages.end)
            back->pass_pages(&own->stlb, &pass, segment->pages);
        back->now = pass.demand.now;
    }
}

static struct level *build_level(const struct back_ends *backs, size_t machine,
                                 enum cache_level name, struct level *level) {
    const struct machine *own = &backs->all[machine].machine;
    level_init(level, own, name, machine ? &(struct level_extras){0} : &backs->plan.extras, NULL,
               0);
    return level->cache.memory ? level : NULL;
}

struct back_thread *back_thread_new(struct back_ends *backs, struct back_thread *sibling) {
    struct back_thread *thread =
        memory_new(1, sizeof *thread + backs->plan.count * sizeof *thread->of_machine);
    thread->backs = backs;
    for (size_t i = 0; i < backs->plan.count; i++) {
        struct private_levels *own = &thread->of_machine[i];
        own->totals.tallies = backs->plan.tallies ? backs->plan.tallies[i] : NULL;
        own->l3 = sibling ? sibling->of_machine[i].l3 : memory_new(1, sizeof *own->l3);
        own->l3->threads++;
        own->levels[LEVEL_L3] = sibling ? sibling->of_machine[i].levels[LEVEL_L3]
                                        : build_level(backs, i, LEVEL_L3, &own->l3->level);
        own->levels[LEVEL_L2] = build_level(backs, i, LEVEL_L2, &own->l2);
        if (backs->plan.filtered)
            own->levels[LEVEL_L1D] = build_level(backs, i, LEVEL_L1D, &own->l1d);
        for (size_t other = 0; other < backs->plan.count; other++)
            if (backs->all[other].filter == &backs->all[i])
                own->l1d.sent_victims = LINE_VALID;
        if (backs->plan.direct)
            own->l3->level.direct = true;
        if (backs->plan.direct && own->levels[LEVEL_L2])
            level_connect(&own->l2, own->levels[LEVEL_L3]);
        if (!i) // the machines have the same TLBs
            tlb_init(&own->stlb, &backs->all[i].machine, LEVEL_STLB, &backs->plan.extras, NULL, 0);
    }
    return thread;
}

void back_thread_count(struct back_thread *thread, size_t machine, struct counters *sum) {
    totals_read(&thread->of_machine[machine].totals, sum);
}

void back_thread_delete(struct back_thread *thread) {
    for (size_t i = 0; i < thread->backs->plan.count; i++) {
        struct private_levels *own = &thread->of_machine[i];
        level_free(&own->l1d);
        level_free(&own->l2);
        cache_free(&own->stlb);
        if (--own->l3->threads)
            continue;
        level_free(&own->l3->level);
        free(own->l3);
    }
    free(thread);
}

struct level *back_thread_level(struct back_thread *thread, enum cache_level level) {
    return thread->of_machine[0].levels[level];
}

struct cache *back_thread_stlb(struct back_thread *thread) {
    return &thread->of_machine[0].stlb;
}

void back_thread_list(struct back_thread *thread, enum cache_level level, struct line_list *list) {
    for (size_t i = 0; i < thread->backs->plan.count; i++) {
        struct level *own = thread->of_machine[i].levels[level];
        size_t first = list->lines.count;
        if (own)
            level_list(own, list);
        for (; first < list->lines.count; first++)
            list->lines.items[first] =
                placement_undo(thread->backs->all[i].placement, list->lines.items[first]);
    }
}
